hp m[24][16], x[24], y[16];
// in m = 1*384
// in x = 2*24
c in [0, 24) r in [0, 16) y[r] <+- m[c][r] * x[c];
// expect y = 48*16
// code faster as a loop
// code 0.25 cycles an element
// The descriptor of `m` is pointed there once, and not for each row.
// code 1 setd
