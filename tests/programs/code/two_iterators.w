sp a[2] = {2, 3}, b[2] = {5, 7}, out[2];
iterator x = ∀i in [0, 2) a[i];
iterator y = ∀i in [0, 2) b[i];
out[0] <- x[] * y[];
reset x;
out[1] <- x[] - x[];
// expect out = 10 -1
// code fmuls D. = \[T00\], \[T01\]
