// What one round stores, the next has in a register, unless a store between them may change it.
// in at = 5 1 5 3
// in a = 1*6
// in b = 1*6
// in n = 4
xp at[4], a[6], b[6], n[1];
i in [0, n[0]) a[i + 1] = a[i] * a[i] + at[i];
i in [0, n[0]) {
    b[at[i]] = 7;
    b[i + 1] = b[i] * b[i] + 1;
}
// expect a = 1 6 37 1374 -12665 1
// expect b = 1 7 50 7 50 7
// code 1 handed from round to round
