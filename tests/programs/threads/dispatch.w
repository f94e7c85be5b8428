// loop tx rx
xp socket tx, rx;
xp count[1];
parallel {
    forever dispatch(rx) { wavelet() { count[0] <+- 1; } }
    i in [0, 30) tx[] <- 0;
}
// expect count = 30
// code endless 0x1
