// More descriptors than registers: the busiest stay loaded.
xp a[64][4], hot[4];
inline function four(xp k) {
    i in [0, 4) a[k][i] <- k;
    i in [0, 4) a[k + 1][i] <- k;
    i in [0, 4) a[k + 2][i] <- k;
    i in [0, 4) a[k + 3][i] <- k;
}
inline function sixteen(xp k) { four(k); four(k + 4); four(k + 8); four(k + 12); }
sixteen(0);
sixteen(16);
sixteen(32);
sixteen(48);
round in [0, 5) { i in [0, 4) hot[i] <+- a[63][i]; hot[0] <- hot[0] + a[round][0]; }
// expect hot = 304 300 300 300
// code lddwds T2c = \[a_vector
// code vector hot_vector register
