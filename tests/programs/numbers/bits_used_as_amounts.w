// A mask may change its sign, but then it is no longer a count.
// set STEPS=0x9c40
xp param STEPS, LOG = 15, W = 762;
xp const N = 1 << LOG, ROUNDED = (W * 64 + 7) & ~7;
xp v;
i in [0, STEPS) v += 1;        // error: this did not fit in xp, and has become -25536
i in [0, STEPS + 1) v += 1;    // error: has become -25535
let all in [0, N);             // error: has become -32768
sp h = 1.0 / N;                // error: has become -32768
h = (sp)ROUNDED;               // error: has become -16768
s32 total = N;                 // error: has become -32768
v = N / 2;                     // error: has become -32768
while (v < N) { v += 1; }      // error: has become -32768
