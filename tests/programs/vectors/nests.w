xp m[2][3] = {{1, 2, 3}, {4, 5, 6}}, t[3][2], flat[2][3], product[2][2], deep[2][2][2][2][2];
∀r in [0, 2) ∀c in [0, 3) t[c][r] <- m[r][c];
∀r in [0, 2) ∀c in [0, 3) flat[r][c] <- m[r][c] + 10;
∀r in [0, 2) ∀c in [0, 2) ∀k in [0, 3) product[r][c] <+- m[r][k];
∀a in [0, 2) ∀b in [0, 2) ∀c in [0, 2) ∀d in [0, 2) ∀e in [0, 2) deep[a][b][c][d][e] <- m[a][0];
// expect t = 1 4 2 5 3 6
// expect flat = 11 12 13 14 15 16
// expect product = 6 6 15 15
// expect deep = 1*16 4*16
// code 4 one vector instruction
// code \.length=6, \.base=flat, \.stride=1
// code 0 jnc
