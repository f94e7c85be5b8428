xp param W = 762, NX = 64;
xp param DEFAULT = 40000;      // error: 40000 does not fit in xp
xp const N = W * NX;           // error: 48768 does not fit in xp
u16 const SHORT = NX - W;      // error: -698 does not fit in u16
s32 const CELLS = 50000 * 50000; // error: 2500000000 does not fit in s32
xp const HALF = 0.5 * 5;       // error: 2.5 does not fit in xp
u32 const SIDE = 70000;
u32 const AREA = SIDE * SIDE;  // error: this does not fit in u32, and becomes 605032704
u32 const LESS = SIDE - 70001; // error: this does not fit in u32
sp const BIG = 1e30;
sp const SQUARE = BIG * BIG;   // error: this does not fit in sp, and becomes inf
sp share = 1.0 / (SIDE * SIDE); // error: this does not fit in u32
u32 more = SIDE + 5000000000;  // error: 5000000000 does not fit in u32
