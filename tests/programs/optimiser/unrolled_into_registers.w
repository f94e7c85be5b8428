xp a[3], out[1];
function mix() -> xp {
    xp scratch[3];
    d in [0, 3) scratch[d] = a[d] * d + 1;
    xp x = 0;
    d in [0, 3) x = x * 10 + scratch[2 - d];
    return x;
}
out[0] = mix();
// in a = 1 2 3
// expect out = 731
// code 0 \[.*scratch|jnc
