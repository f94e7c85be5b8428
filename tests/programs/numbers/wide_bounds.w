// in u = 32767
// in s = -32768 -32760
// in w = 3 4
u16 u[1];
s32 s[2], rounds[3];
u32 w[2];
xp grid[3][4];
i in [0, u[0]) rounds[0] += 1;
i in [s[0], s[1]) rounds[1] += 1;
i in [s[0], u[0]) rounds[2] += 1;
// expect rounds = 32767 8 65535

// The checks keep no nest from being one instruction, and go where they cannot fail.
r in [0, w[0]) c in [0, w[1]) grid[r][c] <- 7;
c in [0, w[1] & 3) grid[0][c] <- 1;
// expect grid = 7*12
// code 2 fitsu32
// code part of its nest's vectors
