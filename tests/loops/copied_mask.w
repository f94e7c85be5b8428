// Copying this nest parts the two halves of a mask into two nodes.
xp given[6] = {1, 2, 3};
ep flat[1200] = {1, 2, 3};
ep a_1[42] = {1, 2, 3};
ep a_2[14][14] = {1, 2, 3};
ep a_3[42] = {1, 2, 3};
ep a_4[14][14] = {1, 2, 3};
ep v_7 = flat[0];
xp b_8 = given[0];
function limit(ep x, ep y) -> ep { if (x > y) return y; if (1) return 1; return x; }
i_11 in [1, 13) {
    i_12 in [0, 1) {
        i_13 in [0, 12) {
            a_4[0][0] <- ∑ i_14 in [1, 2) a_1[0] * a_2[0][0];
            a_2[0][i_13 - i_12] <- limit((ep)b_8, v_7);
            v_7 <- a_3[0];
        }
    }
}
