sp m[12][5], out[1];
xp n[1];
sp total = 0.0;
i in [0, n[0]) {
    if (m[i][2] > 1.0) total = total * 0.5 + m[i][2] / m[i][3];
}
out[0] = total;
// in m = 2*30 1*30
// in n = 12
// expect out = 1.96875
// code addresses are stepped
// code add16 (R.) = \1, 0xa;.*stepped_addresses.w:4
