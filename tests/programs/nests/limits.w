sp a[16][16], b[16][16], c[64] bank(0), d[64] bank(0);
i in [0, 16) b[i][0] <- a[i][1];
i in [0, 64) c[i] <+- c[i] * d[i];
i in [0, 64) c[i] <- c[i] + d[i];
// code w:2: .*1 cycle an element, limited by its strides
// code w:3: .*3 cycles an element, limited by three vector sources
// code w:4: .*limited by two sources that start in one bank
