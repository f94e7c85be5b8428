xp a[8], k[2], out[3];
xp i = k[0], j = k[1];
out[0] = a[i] * a[j] + 1;
out[1] = a[j] * a[i] + 2;
a[j] = 9;
out[2] = a[i] + a[j]; // the first may have changed, and the second is known
// in a = 1 2 3 4 5 6 7 8
// in k = 2 2
// expect out = 10 11 18
// code 1 imul16
// code add16 .*\+a\], 0x9
