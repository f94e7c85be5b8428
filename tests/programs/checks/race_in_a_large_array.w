// with check
// in n = 12000
xp v[24000], n[1];
parallel {
    i in [0, n[0]) v[2 * i] <- 1;
    { i in [0, n[0]) v[2 * i + 1] <- 2; v[n[0] - 2] <- 3; }
}
// status 5
// says word 11998 of v
// code 2 this loop is one vector instruction
