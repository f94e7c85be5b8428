// All the ways to write a mask.
xp param COLOR = 23, BIT = 15;
xp const HIGH = 0xfe0f, SIGN = 1 << BIT, LEAST = 0x8000;
u16 const CLEAR = ~(31 << 4), ONES = -1;
u32 const SEED = 7, MIXED = SEED * 0x9e3779b9, CAST = (u32)(SEED - 8);
xp v[1] = {-5};
u16 o[12] = {HIGH, SIGN, CLEAR, ONES, 0x8000 + COLOR, (xp)40000};
xp field = COLOR << 11;
o[6] = field;
o[7] = v[0] & 32768;
o[8] = v[0] & ~SIGN;
o[9] = max(v[0], LEAST);
o[10] = bitcast(u16, -2);
o[11] = o[2] + -15;
// expect o = 65039 32768 65039 65535 32791 40000 47104 32768 32763 65531 65534 65024
u32 w[5] = {MIXED, CAST, CLEAR, ~0xdeadbeef};
w[4] = w[1] & ~0x80000000;
// expect w = 1401181199 4294967295 65039 559038736 2147483647
u16 const TOP = 0x8000, REST = ~TOP;
u16 rest[1] = {REST};
// expect rest = 32767
if (COLOR > 100) { xp const NEVER = COLOR * 2000; i in [0, COLOR * 2000) v[0] = 1e9; }
