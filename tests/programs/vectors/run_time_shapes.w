xp n[3], a[12], strided[8], block[4][4], untouched[2] = {7, 7};
// in n = 3 2 -1
// in a = 1 2 3 4 5 6 7 8 9 10 11 12
i in [1, n[0] + 1) strided[i * n[1]] <- a[i + n[0]];
∀r in [0, n[0]) ∀c in [0, n[1]) block[r][c] <- a[4 * r + c];
i in [0, n[2]) untouched[i] <- 0;
∀r in [0, 2) ∀c in [0, n[2]) untouched[c] <- a[r];
// expect strided = 0 0 5 0 6 0 7 0
// expect block = 1 2 0 0 5 6 0 0 9 10 0 0 0*4
// expect untouched = 7 7
// code 4 one vector instruction
// code setds T
// code setdx T
