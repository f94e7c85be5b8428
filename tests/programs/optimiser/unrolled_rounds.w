// Every remainder, no rounds at all, and bounds at the ends of the range.
xp bounds[10][2], out[10], fixed[3];
k in [0, 10) {
    xp x = 0;
    i in [bounds[k][0], bounds[k][1]) x = x * 3 + i;
    out[k] = x;
}
xp x = 0, y = 0, z = 0;
i in [0, 5) x = x * 3 + i;
i in [0, 64) y = y * 3 + i;
i in [-3, 94) z = z * 3 + i;
fixed[0] = x; fixed[1] = y; fixed[2] = z;
// in bounds = 0 0 0 1 0 4 0 5 3 9 -2 5 0 8 32760 32767 -32768 -32759 -30000 30000
// expect out = 0 0 18 58 1271 -1643 1636 24567 -27852 -26704
// expect fixed = 58 -20704 28845
// code w:5: .*unrolled 4 times
// code w:9: .*unrolled completely
// code w:10: .*unrolled 8 times
