xp param N;
xp socket out;

i in [0, N) out[] <- i + 1;
