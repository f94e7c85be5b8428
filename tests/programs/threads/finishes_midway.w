// The run finishes while a loop waits, so the host must find just the rounds that have been done.
// loop s0
// loop s1
xp socket s0, s1;
xp scale[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, after[16], before[16];
function take() { k in [0, 16) before[k] <- scale[k] * scale[k] + s1[]; }
k in [0, 3) { s0[] <- 10; s1[] <- 10; }
parallel {
    forever { k in [0, 16) after[k] <- s0[] * 2 + scale[k]; }
    forever { take(); }
}
// expect after = 21 22 23 0*13
// expect before = 11 14 19 0*13
