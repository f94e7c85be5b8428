// loop a b
// loop c d
xp socket a, b, c, d;
xp x[20], y[20], done[1];
parallel {
    { parallel { i in [0, 20) a[] <- 1; i in [0, 20) x[i] <- d[]; } done[0] <- 1; }
    parallel { i in [0, 20) c[] <- 2; i in [0, 20) y[i] <- b[]; }
}
// expect x = 2*20
// expect y = 1*20
// expect done = 1
// code join 0x3;
// code join 0xc;
