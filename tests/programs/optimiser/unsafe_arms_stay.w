// The tests guard a wild subscript and a zero divisor.
xp a[4], k[2], out[2];
xp i = k[0], d = k[1], v = 1, w = 2;
if (i < 4) v = a[i];
if (d != 0) w = 100 / d;
out[0] = v;
out[1] = w;
// in k = 28000 0
// expect out = 1 2
// code 2 jnc
