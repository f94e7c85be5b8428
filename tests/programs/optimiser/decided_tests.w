xp a[100], out[2];
i in [0, 100) {
    if (i < 0 || (a[i] & 7) > 7) out[0] = 0x777;
    if (a[i] > 10) {
        if (a[i] > 5) out[1] += 1; else out[0] = 0x777;
    }
}
// in a = 11*40 10*60
// expect out = 0 40
// code 0 0x777
