// loop tx rx
xp socket tx, rx;
xp ready[1], got[2];
parallel {
    { while (ready[0] == 0) { got[1] <- 0; } got[1] <- got[0] + 1; }
    { got[0] <- rx[]; ready[0] <- 1; }
    tx[] <- 41;
}
// expect got = 41 42
// code 1 yield
// code 0 ^independent;
