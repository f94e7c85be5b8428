xp v[2], out[1];
function sign(xp n) -> xp { // warning: can reach its end without a 'return'
    if (n > 0) return 1;
}
if (v[0]) out[0] = v[2];     // warning: subscript 2 is past the end of this xp[2]
if (v[0]) out[0] = v[1] / 0; // warning: division by zero
v[1] = 70000;                // warning: 70000 does not fit in xp, and becomes 4464
v[1] = 1.5;                  // warning: 1.5 does not fit in xp, and becomes 1
v[1] = v[0] < 40000;         // warning: done in xp, where 40000 is -25536
[[dot.stat(on)]] {}          // warning: unknown attribute 'dot.stat'
#pragma vectorize off        // warning: unknown attribute 'vectorize'
out[0] = sign(v[0]);
// expect out = 0
