xp a[8], k[2], out[1];
xp wild = k[0], zero = k[1];
i in [0, 100) {
    if (a[i & 7] > 0) out[0] += a[wild] + 9 / zero;
    out[0] += 1;
}
// in k = 28000 0
// expect out = 100
