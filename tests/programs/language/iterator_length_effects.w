// loop tx rx
// expect y = 7
// The value of `.len` is not needed, but its effects still happen.
xp socket tx, rx;
xp a[4], y[1];
iterator walk = i in [0, 4) a[i];
tx[] <- 4;
tx[] <- 7;
walk.len <- rx[];
y[0] <- rx[];
