// with check
// loop tx rx
xp socket tx, rx;
xp a[4], b[4];
stream t;
u64 source = rx;
t = source;
parallel {
    i in [0, 4) a[i] <- t[];
    i in [0, 4) b[i] <- rx[];
    i in [0, 8) tx[] <- i;
}
// status 5
// says socket rx is received from at
