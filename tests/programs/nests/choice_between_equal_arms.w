// A choice that stays the same in a loop is taken out once, even where its arms are alike.
// in given = 12
// in a = 1*39
hp a[39], b[13][13];
xp given[1];
xp n = given[0];
i in [1, 27) {
    xp t = n - 1;
    if (t < 0) t = 1;
    if (t >= 3) t = 0;
    a[i + 1] <+- b[t][9] - (a[t - n + 12] > 0 ? a[t - n + 12] : a[t - n + 12]);
}
// expect a = 1 1 0*26 1*11
