// with check
// in a = 3 1 4 1
// in n = 4
xp a[4], n[1], out[2];
i in [0, n[0]) {
    if (i + 1 < n[0] && a[i] < a[i + 1]) out[0] <+- 1;
    xp last = i + 1 == n[0] || a[i + 1] == 0;
    out[1] <+- last;
}
// expect out = 1 1
