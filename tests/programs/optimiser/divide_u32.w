// Dividends near both ends and zero, and scattered ones, against the dividing instructions.
u32 d[6];
xp wrong[1];
inline function try(u32 x) {
    wrong[0] += (x / 3:u32 != x / d[0]) + (x % 3:u32 != x % d[0]);
    wrong[0] += (x / 7:u32 != x / d[1]) + (x % 7:u32 != x % d[1]);
    wrong[0] += (x / 14:u32 != x / d[2]) + (x % 14:u32 != x % d[2]);
    wrong[0] += (x / 1000000:u32 != x / d[3]) + (x % 1000000:u32 != x % d[3]);
    wrong[0] += (x / 2147483649:u32 != x / d[4]) + (x % 2147483649:u32 != x % d[4]);
    wrong[0] += (x / 4294967295:u32 != x / d[5]) + (x % 4294967295:u32 != x % d[5]);
}
u32 seed = 1;
i in [0, 20000) {
    seed = seed * 1664525 + 1013904223;
    try((u32)(i < 4000 ? (seed & 0x80000000) + (u32)(s32)(i - 2000) : seed));
}
// in d = 3 7 14 1000000 2147483649 4294967295
// expect wrong = 0
// code 6 udiv32
// code 6 umod32
