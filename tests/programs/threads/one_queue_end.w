// loop tx rx
xp socket tx, rx;
xp total[1];
parallel {
    i in [0, 10) tx[] <- 1;
    i in [0, 10) tx[] <- 100;
    i in [0, 20) total[0] <+- rx[];
}
// expect total = 1010
// code 0 ^independent;
