// It fits in a PE with its nest rewritten, but the printed rewrite would be a few words too long.
xp given[6] = {1, 2, 3};
s32 flat[1200] = {1, 2, 3};
s32 a_1[45] = {1, 2, 3};
s32 a_2[15][15] = {1, 2, 3};
s32 a_3[45] = {1, 2, 3};
s32 a_4[15][15] = {1, 2, 3};
s32 a_5[45] = {1, 2, 3};
s32 a_6[15][15] = {1, 2, 3};
sp ballast[9126];
again in [0, 2) {
    xp held = a_1.base; a_1.base = a_5.base; a_5.base = held;
}
function f_12(s32 x_13[], s32 x_14[], xp n_15) {
    i_16 in [0, 15) {
        a_2[0][i_16 & 7] <- min((s32)1, x_13[14 - n_15]);
        xp t_17 = 2 * n_15 + 1;
        if (t_17 < 0) t_17 = 4;
        if (t_17 >= 11) t_17 = 1;
        i_18 in [max(i_16 - 2, 0), 2) {
            if (a_1[0] > 6) {
                a_4[min(max(i_16 - i_18 - 1, 0), 14)][0] <- a_5[i_16 - i_18 + 1] * (∑ i_19 in [0, 13) a_2[(i_19 - n_15 + 2 < 0 || i_19 - n_15 + 2 >= 15 ? 13 : i_19 - n_15 + 2)][t_17] * a_1[12 - i_19]);
                x_13[0] <- a_2[0][t_17 + 1];
            }
        }
    }
}
f_12(a_5, a_1, given[2]);
f_12(a_5, a_3, given[2]);
