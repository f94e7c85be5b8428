// with interleave
xp a[8], n[1] = {8};
i in [0, n[0])
    a[i] <-
        i * i;
// expect a = 0 1 4 9 16 25 36 49
// code jnc .*true_lines\.w:3$
// code ^    // 3: i in \[0, n\[0\]\)$
// code 0 true_lines\.w:1$
