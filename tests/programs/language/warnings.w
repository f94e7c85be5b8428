xp v[2], out[1];
function sign(xp n) -> xp { // warning: can reach its end without a 'return'
    if (n > 0) return 1;
}
if (v[0]) out[0] = v[2];     // warning: subscript 2 is past the end of this xp[2]
if (v[0]) out[0] = v[1] / 0; // warning: division by zero
v[1] = v[0] < 0x9c40;        // warning: done in xp, where 40000 is -25536
v[1] = v[0] == 65535;        // warning: no xp is equal to 65535
[[dot.stat(on)]] {}          // warning: unknown attribute 'dot.stat'
#pragma vectorize off        // warning: unknown attribute 'vectorize'
out[0] = sign(v[0]);
// expect out = 0
