xp a[6], kind[6], out[3];
xp v = a[0];
if ((v & 1) == 0) v = v >> 1; else v = 3 * v + 1;
out[0] = v;
if (a[1] < 10) kind[0] = 1; else if (a[1] < 50) kind[0] = 2; else kind[0] = 3;
if (a[2] >= 3 && a[2] < 12) out[1] = 5;
if (a[3] < a[4] || a[5] == 2) out[2] = 6;
// in a = 7 20 12 9 9 2
// expect out = 22 0 6
// expect kind = 2 0*5
// code 0 jnc
// code 2 select16 .*(?:0x1|0x2), .*\.w:5
// code 2 P.\? st16
// code lteu16
