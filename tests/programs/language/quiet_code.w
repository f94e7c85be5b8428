// None of this deserves a warning.
xp param N = 0;
xp v[2], out[2];
function double(xp a[]) -> xp { return 2 * a[0]; }
out[0] = v[0] == 0 && double(v) == 0;
if (N > 0) out[1] = v[7] + 10 / N + -7 / 2;
i in [0, N) out[1] = v[7];
out[1] = (v[0] & 0x8000) | -8 / 2;
// expect out = 1 -4
