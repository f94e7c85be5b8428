// A multiple of the index that comes round to where it began must not end the loop.
xp n[1], out[1];
xp x = 0;
i in [0, n[0]) x = (x + 1) ^ (i * 16384);
out[0] = x & 255;
// in n = 41
// expect out = 41
