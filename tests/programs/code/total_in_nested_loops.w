// Each loop that may be skipped needs an exit of its own for the total's store.
xp counts[2], flag[1] = {7}, out[1];
// in counts = 0 3
xp v = counts[1];
i in [0, counts[0]) {
    j in [0, counts[1]) {
        flag[0] <- 1;
        v <+- v;
    }
}
out[0] = v;
// expect flag = 7
// expect out = 3
