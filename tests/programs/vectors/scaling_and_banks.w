sp a[16], b[16], c[16];
// in a = 3*16
i in [0, 16) b[i] <- a[i] * 0.25;
i in [0, 16) c[i] <- a[i] * b[i];
// expect c = 2.25*16
// code fscales \[T..\] = \[T..\], 0xfffe
// code ^sp a\[16\] address\(0x0\)
// code ^sp b\[16\] address\(0x22\)
