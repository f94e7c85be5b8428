// with check
// loop tx rx
xp socket tx, rx;
xp a[8], b[8], flag[1], out[4];
round in [0, 3) {
    parallel { i in [0, 4) a[i] <+- 1; i in [4, 8) a[i] <+- 2; }
    parallel { out[0] <- a[7]; out[1] <- a[7]; parallel { b[0] <- a[0]; b[1] <- b[2]; } }
}
parallel {
    { xp go = rx[]; out[2] <- b[5] + go; }
    { b[5] <- 40; tx[] <- 2; }
}
parallel {
    { while (flag[0] == 0) {} out[3] <- b[6]; }
    { b[6] <- 5; flag[0] <- 1; }
}
// expect out = 6 6 42 5
