// The loop leaves by each of its copies' tests.
xp start[8], steps[8];
k in [0, 8) {
    xp v = start[k], count = 0;
    while (v != 1) {
        if ((v & 1) == 0) v = v >> 1; else v = 3 * v + 1;
        count += 1;
    }
    steps[k] = count;
}
// in start = 1 2 4 8 16 32 27 6
// expect steps = 0 1 2 3 4 5 111 8
// code unrolled 8 times, with its tests
// code 0 select16
// code add16 (R.) = \1, 0x4;.*tallies.w:7
