xp a[6][4], n[1] = {5};
// in a = 1*24
// A subscript that runs on into the next row meets what that row's round writes.
j in [0, n[0]) i in [0, 5) a[i][j] <- a[i][j] * 2 + j;
// expect a = 2 3 4 5 8 3 4 5 8 3 4 5 8 3 4 5 8 3 4 5 6 1 1 1
