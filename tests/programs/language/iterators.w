xp m[3][4] = {0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23}, out[12], step[1] = {2};
iterator back = ∀r in [1, 3) ∀c in [0, 2) m[3 - r][3 - (c << 1)];
i in [0, 3) out[i] <- back[];
back.len = 2;
i in [3, 6) out[i] <- back[]; // past its end, it carries on
reset back;
back[] <- 99;
out[6] <- m[2][3];

function sample(xp row[], xp stride) {
    iterator each = again in [0, ∞) k in [0, 2) row[1 + k * stride];
    i in [7, 12) out[i] <- each[];
}
sample(m[1], step[0]);
// expect out = 23 21 13 11 3 1 99 11 13 11 13 11
