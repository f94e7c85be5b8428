// Dividends near both ends and zero, and scattered ones, against the dividing instructions.
s32 d[7];
xp wrong[1];
inline function try(s32 x) {
    wrong[0] += (x / 3:s32 != x / d[0]) + (x % 3:s32 != x % d[0]);
    wrong[0] += (x / 7:s32 != x / d[1]) + (x % 7:s32 != x % d[1]);
    wrong[0] += (x / 1000:s32 != x / d[2]) + (x % 1000:s32 != x % d[2]);
    wrong[0] += (x / 65537:s32 != x / d[3]) + (x % 65537:s32 != x % d[3]);
    wrong[0] += (x / 2147483647:s32 != x / d[4]) + (x % 2147483647:s32 != x % d[4]);
    wrong[0] += (x / -1:s32 != x / d[5]) + (x % -1:s32 != x % d[5]);
    wrong[0] += (x / -10:s32 != x / d[6]) + (x % -10:s32 != x % d[6]);
}
u32 seed = 1;
i in [0, 20000) {
    seed = seed * 1664525 + 1013904223;
    try((s32)(i < 4000 ? (seed & 0x80000000) + (u32)(s32)(i - 2000) : seed));
}
// in d = 3 7 1000 65537 2147483647 -1 -10
// expect wrong = 0
// code 7 idiv32
// code 7 imod32
