// A comparison is -1 when true, but 1 under + and -, in a u1, or between constants.
xp v[1] = {-9}, out[12];
out[0] = v[0] < 0;
out[1] = (v[0] < 0) * 5;
out[2] = (v[0] < 0) + 5;
out[3] = 5 - (v[0] < 0);
u1 truth = v[0] < 0;
out[4] = truth * 3;
out[5] = v[0] < 0 && v[0] < 1;
out[6] = !v[0];
out[7] = (v[0] < 0) & (v[0] < 1);
out[8] = ((v[0] < 0) & (v[0] < 1)) + 1;
out[9] <+- v[0] < 0;
out[10] = (1 < 2) * 5;
out[11] = (u1)v[0];
// expect out = -1 -5 6 4 3 1 0 -1 0 1 5 1

u32 wide[1] = {v[0] < 0};
sp real[1] = {v[0] < 0};
// expect wide = 4294967295
// expect real = -1
