// Each loop works out a subscript past the end, but is left waiting before it uses it.
// with check
// loop s
// loop t
// loop u
// in w = 1 2 3 4
xp socket s, t, u;
xp a[4], w[4], sum[1], rows[2][4];
function next() -> xp { return t[]; }
i in [0, ∞) a[i] <+- s[];
parallel {
    { xp k = 0; forever { sum[0] <+- w[k] * next(); k += 1; } }
    { xp r = 0; forever { c in [0, 4) rows[r][c] <- u[]; r += 1; } }
    i in [0, 4) { s[] <- i; t[] <- 10; u[] <- 1; u[] <- 2; }
}
// expect a = 0 1 2 3
// expect sum = 100
// expect rows = 1 2 1 2 1 2 1 2
