// Wherever its transfer stands, an endless loop around one statement lets the program go on.
// loop a
// loop b
// loop c
// loop d
// loop e
// loop f
// loop g
// loop h
xp socket a, b, c, d, e, f, g, h;
xp table[3] = {5, 6, 7}, counts[3], o[8];
function triple(xp v) -> xp { return 3 * v; }
function next() -> xp { return c[] + 1; }
function keep(xp v) { o[3] = v; }
k in [0, ∞) o[0] <- triple(a[]);
k in [0, ∞) o[1] <- table[b[]];
k in [0, ∞) o[2] <- next();
k in [0, ∞) keep(d[]);
k in [0, ∞) counts[e[]] += 1;
k in [0, ∞) o[4] <- ∑ j in [0, 2) f[];
k in [0, ∞) if (g[] > 1) o[5] += 1;
k in [0, ∞) { j in [0, h[]) o[6] += 2; }
a[] <- 2; b[] <- 2; c[] <- 2; d[] <- 2; e[] <- 2; f[] <- 2; f[] <- 2; g[] <- 2; h[] <- 2;
o[7] = 1;
// expect o = 6 7 3 2 4 1 4 1
// expect counts = 0 0 1
