// A source may be given to a stream without a u64 between them.
xp grid[2][2] = {1, 2, 3, 4}, got[4];
let r in [0, 2);
let c in [0, 2);
iterator it = ∀c ∀r grid[r][c];
stream t;
t = it;
i in [0, 4) got[i] <- t[];
// expect got = 1 3 2 4
