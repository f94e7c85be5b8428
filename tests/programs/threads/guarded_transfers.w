// loop tx rx
xp socket tx, rx;
xp want[2] = {1, 0}, from[3] = {1, 2, 3}, to[2][3];
round in [0, 2) {
    parallel {
        if (want[round]) i in [0, 3) tx[] <- from[i];
        if (want[round]) i in [0, 3) to[round][i] <- rx[];
        from[0] <- from[0];
    }
}
// expect to = 1 2 3 0 0 0
// code 2 is a microthread
// code 1 run by its parent: it never waits
// code 0 actvt
