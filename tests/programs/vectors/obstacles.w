xp a[20], b[20], index[20];
// in index = 3*20
i in [0, 20) a[i] <- i;
i in [0, 20) b[i] <- a[index[i]];
i in [0, 20) { if (a[i] > 17) b[i] <- 1; }
// expect b = 3*18 1 1
// code w:3: not a vector instruction: it uses its index as a value
// code w:4: not a vector instruction: the subscript of a\[index\[i\]\] does not step evenly
// code w:5: not a vector instruction: its body branches
// with nests=0
