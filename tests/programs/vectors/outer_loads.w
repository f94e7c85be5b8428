// What an outer loop loads stays as it was while the inner one stores over it.
xp a[3] = {1, 2, 3}, x[2] = {10, 20}, table[2][3];
i in [0, 2) { xp t = x[i]; j in [0, 3) table[i][j] <- t + a[j]; }
i in [0, 3) { xp t = a[i]; j in [0, 3) a[j] <- a[j] + t; }
// expect table = 11 12 13 21 22 23
// expect a = 12 13 14
// code w:3: this loop is one vector instruction
