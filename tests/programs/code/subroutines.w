xp a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8}, grid[2][4], calls, out[4];
inline function stir(xp v) -> xp { return ((v * 3 + 1) ^ (v >> 1)) & 0xff; }
inline function shake(xp v) -> xp { return stir(stir(stir(stir(stir(stir(v)))))); }
function large(xp v[], xp k) -> xp {
    calls += 1;
    xp kept = v[k];
    v[k] <- shake(shake(shake(shake(shake(kept))))) & 0;
    return kept;
}
grid[1][2] <- 9;
out[0] <- large(a, 1) * 10 + large(b, 2);
r in [0, 2) out[1] <+- large(grid[r], 2);
out[2] <- large(a, 0) + large(a, 3);
out[3] <- calls;
// expect out = 27 9 5 6
// expect a = 0 0 3 0
// code 1 ^handler large
// code call large
// code jmp \[SP\+\+\]
