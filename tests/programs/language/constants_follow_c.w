xp param N = 300;
xp const MASK = 0xfe0f;
xp v[1] = {-9}, out[9];
out[0] = -9 / 2;  // warning: gives -4; at run time it would give -5
out[1] = -9 >> 1; // warning: gives -5; at run time it would give 32763
out[2] = -9 % 2;  // warning: gives -1; at run time it would give 1
out[3] = -8 / 2 + (-9 x>> 1);
out[4] = N * N / 100;
out[5] = MASK;
out[6] = (xp)2.7;
out[7] = N > 300 ? 10 / (N - 300) : 7;
out[8] = v[0] / 2;
// expect out = -4 -5 -1 -9 900 -497 2 7 -5

s32 wide[2] = {N * N, v[0] * 70000};
u32 wrapped[2] = {(0:u32 - 1) / 2, 1:u32 << 32};
// expect wide = 90000 -630000
// expect wrapped = 2147483647 0
