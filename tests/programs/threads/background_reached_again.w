// The thread that runs already goes on.
// loop s0
// loop s1
// loop s2
xp socket s0, s1, s2;
xp o[3], seen[1];
function count() { k in [0, ∞) seen[0] += s2[]; }
j in [0, 3) {
    k in [0, ∞) s1[] <- s0[];
    count();
    s0[] <- j + 1;
    o[j] = s1[];
    s2[] <- 2;
}
// expect o = 1 2 3
// expect seen = 6
