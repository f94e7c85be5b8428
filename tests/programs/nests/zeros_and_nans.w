sp a[64], b[64], most[2];
u32 bits[2] address(&most);
// in a = -1*20 -0 nan -2*20 0 -3*21
// in b = nan -1*30 7 nan*32
sp m = -9, n = -9;
i in [0, 64) m = max(m, a[i]);
i in [0, 64) { if (b[i] > n) n = b[i]; }
most[0] <- m;
most[1] <- n;
// The first zero wins, and a NaN never does.
// expect bits = 2147483648 1088421888
// code 2 reduction regrouped
