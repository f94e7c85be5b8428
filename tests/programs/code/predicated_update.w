xp a[6] = {3, 8, 1, 9, 7, 2}, out[1];
xp count = 0;
i in [0, 100) count = a[i % 6] > 5 ? count + 2 : count;
out[0] <- count;
// expect out = 100
// code P.\? add16 (R.) = \1, 0x2
// with nests=0
