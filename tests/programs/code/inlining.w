xp a[2] = {3, 4}, out[3];
function small(xp v) -> xp { return v + 1; }
function unused(xp v) -> xp { xp big[20000]; big[v] <- 1; return big[0]; }
function outer(xp v) -> xp { return small(v) * a[1]; }
out[0] <- small(a[0]);
out[1] <- outer(a[0]);
// expect out = 4 16 0
// code inlining\.w:4\[outer\] < @inlining\.w:6
// code 0 ^ +call |big|unused
