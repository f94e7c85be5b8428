// loop s0
// loop s1
// status 5
// says background_would_differ.w:9
// says started again, with other values
xp socket s0, s1;
xp o[3];
j in [0, 3) {
    k in [0, ∞) s1[] <- s0[] + j;
    s0[] <- 1;
    o[j] = s1[];
}
