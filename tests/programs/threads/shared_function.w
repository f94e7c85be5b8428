// loop a b
// loop c d
xp socket a, b, c, d;
xp out[2];
function mix(xp v) -> xp {
    i in [0, 3) { v = v * 3 + i; if (v > 500) v = v - 500; }
    return v;
}
parallel {
    { a[] <- mix(1); out[0] <- mix(d[]); }
    { xp v = mix(b[]); c[] <- v; out[1] <- v; }
}
// expect out = 3468 369
