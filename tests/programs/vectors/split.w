sp a[40], b[40], c[40], sum[40], mixed[40];
// in a = 1*40
// in b = 2*40
// in c = 4*40
// in mixed = 3*40
i in [0, 40) sum[i] <- a[i] + b[i] + c[i];
i in [0, 40) mixed[i] <- 3.0 * a[i] + mixed[i];
// expect sum = 7*40
// expect mixed = 6*40
// code 2 is 2 vector instructions
// The first waits in its own destination; only the second needs a buffer.
// code 1 ^local u16 __buffer\[80\]
// code 0 jnc
