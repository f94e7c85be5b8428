xp a[4][8], out[4][8];
// in a = 1*32
y in [0, 4) {
    xp row[10]; // its rim is never written
    x in [0, 8) row[x + 1] <- a[y][x] + y;
    x in [0, 8) out[y][x] <- row[x] + row[x + 2];
}
// expect out = 1 2*6 1 2 4*6 2 3 6*6 3 4 8*6 4
