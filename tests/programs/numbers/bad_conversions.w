// loop s
xp socket s;
xp param W = 762, NX = 64;
xp table[2] = {1, 40000};      // error: 40000 does not fit in xp
xp v = 70000;                  // error: 70000 does not fit in xp
v = W * NX;                    // error: 48768 does not fit in xp
v = 1.5;                       // error: 1.5 does not fit in xp
v = 40000:xp;                  // error: 40000 does not fit in xp
v = table[65536];              // error: 65536 does not fit in xp
s[] <- 32768;                  // error: 32768 does not fit in xp
function f(u16 n) -> xp { return 32768; } // error: 32768 does not fit in xp
function g(u16 n) {}
g(-2);                         // error: -2 does not fit in u16
hp h = 65520.0;                // error: 65520 does not fit in hp
h = h * 1e-10;                 // error: 1e-10 does not fit in hp
h = 1.0:hp * 100000;           // error: 100000 does not fit in hp
sp x = 1e-50;                  // error: 1e-50 does not fit in sp
u32 u;
v = u > -1;                    // error: -1 does not fit in u32
v = v < 3000000000;            // error: 3000000000 does not fit in s32
v = v << NX - 65;              // error: the shift count is negative
