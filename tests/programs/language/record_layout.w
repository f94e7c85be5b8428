struct padded { xp a; sp b; xp c; };
struct padded items[2] = {{1, 2.0, 3}, {.c = 6, .a = 4}};
u16 words[12] address(&items);
union { struct { xp low, high; } halves; u32 whole; } pun = {{1, 2}};
u32 out[1] = {pun.whole};
// expect words = 1 0 0 16384 3 0 4 0 0 0 6 0
// expect out = 131073
