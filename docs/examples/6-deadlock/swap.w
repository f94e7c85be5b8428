xp param N, FIXED;
xp socket out, from;
xp mine[n=N], theirs[n=N];

if (FIXED == 0) {
    i in [0, N) out[] <- mine[i];
    i in [0, N) theirs[i] <- from[];
} else {
    parallel {
        i in [0, N) out[] <- mine[i];
        i in [0, N) theirs[i] <- from[];
    }
}
