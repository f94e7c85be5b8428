sp a[3] = {1, 2, 3}, b[3];
round in [0, 96) i in [0, 3) { b[i] <- b[i] + a[i]; }
xp n[1] = {0};
round in [0, 96) { i in [0, 3) b[i] <- b[i] + a[i]; n[0] <- n[0] ^ round; }
// expect b = 192 384 576
// code w:4: not a vector instruction.*unrolled
// code 4 ^vector
// with nests=0
