xp filler[24530], out[1];
xp x = 0;
i in [0, 64) x = x * 3 + i;
out[0] = x;
// expect out = -20704
// code not unrolled, for want of memory
