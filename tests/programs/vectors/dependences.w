xp a[20], b[20], c[20], d[21], e[20], f[20];
// in a = 1*20
// in d = 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21
// in e = 1*20
i in [0, 19) a[i + 1] <- (a[i] + 1) & 7;
i in [0, 20) d[i] <- (d[i + 1] + 1) & 7;
i in [0, 19) { b[i] <- e[i]; e[i + 1] <- 9; }
i in [0, 20) { xp old = c[i]; c[i] <- 5; f[i] <- old; }
// expect a = 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4
// expect d = 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 21
// expect b = 1 9*18 0
// expect f = 0*20
// code not a vector instruction: a\[i \+ 1\] depends on a\[i\]
// code w:6: this loop is 2 vector instructions
// code w:8: this loop is 2 vector instructions
// code 2 not a vector instruction
// code e\[i\] may read what e\[i \+ 1\] has written
// with nests=0
