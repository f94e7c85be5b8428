// Buffers take up to half of the free memory, and all loops share them.
sp x[2000], y[2000], z[5000];
// in x = 2*2000
// in y = 5*2000
// in z = 3*5000
i in [0, 1500) y[i] <- 3 * x[i] + 2 * y[i];
i in [0, 5000) z[i] <- 3 * z[i] + z[i] * z[i];
// expect y = 16*1500 5*500
// expect z = 18*5000
// code :6: this loop is 3 vector instructions;
// code :7: this loop is 3 vector instructions, 1536 rounds at a time
// code 1 ^local u16 __buffer\[3072\]
