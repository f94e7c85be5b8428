xp a[2];
sp x[2], f[4];
s32 w[2];
u32 u[2];
w[0] = (s32)a[0] * (s32)a[1];
u[0] = (u32)(u16)a[0] | ((u32)(u16)a[1] << 16);
u[1] = u[0] >> 20;
w[1] = (a[0] + a[1]) - a[1];
f[0] = x[0] * 8.0;
f[1] = x[0] / 4.0;
f[2] = x[0] + -x[1];
f[3] = x[1] + 0.0; // not x[1], if that is -0
// in a = -300 400
// in x = 3 -0
// expect w = -120000 -300
// expect u = 26279636 25
// expect f = 24 0.75 3 0
// code imul16sd
// code merge32
// code 2 fscales
// code 0 imul32|sll32|slr32|fmuls|fdivs|fnegs|sub16
