// with check
// loop tx rx
xp socket tx, rx;
xp inbox[4], out[1];
i in [0, ∞) inbox[i] <- rx[];
i in [0, 4) tx[] <- 7;
out[0] <- inbox[2];
// status 5
// says race between threads: word 2 of inbox
// says background.w:5
// says background.w:7
