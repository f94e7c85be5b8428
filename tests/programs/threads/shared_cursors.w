// Each element finds an iterator or a stream as the other branch has left it.
// loop s0
// loop s1
xp socket s0, s1;
xp t[4] = {1, 2, 3, 4}, other[2] = {50, 60}, rewound[3], stepped[3], written[4], single[2], bound[2];
iterator it = ∀i in [0, 4) t[i];
parallel {
    k in [0, 3) s1[] <- s0[] + it[];
    { k in [0, 3) { if (k == 2) reset it; s0[] <- 10; rewound[k] = s1[]; } }
}
// expect rewound = 11 12 11

reset it;
parallel {
    k in [0, 2) s1[] <- s0[] + it[];
    { s0[] <- 10; stepped[0] = s1[]; stepped[1] = it[]; s0[] <- 10; stepped[2] = s1[]; }
}
// expect stepped = 11 2 13

iterator into = ∀i in [0, 2) single[i];
parallel {
    { s1[] <- 0; into[] <- s0[]; }
    { s1[]; into[] <- 5; s0[] <- 6; }
}
// expect single = 5 6

iterator fill = ∀i in [0, 4) written[i];
parallel {
    { s1[] <- 0; k in [0, 3) fill[] <- s0[]; }
    { s1[]; fill[] <- 9; k in [0, 3) s0[] <- k + 1; }
}
// expect written = 9 1 2 3

iterator second = ∀i in [0, 2) other[i];
u64 choices[2];
choices[0] = it;
choices[1] = second;
stream source;
source = choices[0];
parallel {
    k in [0, 2) s1[] <- s0[] + (xp)source[];
    { s0[] <- 10; bound[0] = s1[]; source = choices[1]; s0[] <- 10; bound[1] = s1[]; }
}
// expect bound = 11 60
