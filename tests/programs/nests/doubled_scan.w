// The scalar becomes one element that is read at two depths of a sum.
xp out[20], step[1] = {1};
xp v = 0;
i in [0, 20) {
    out[i] <- v;
    v <+- v + step[0];
}
xp last[1] = {out[14]};
// expect last = 16383
