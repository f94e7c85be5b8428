// Each step, a PE keeps half of its value and gives an eighth to each neighbour.
xp param W, H, STEPS;
sp socket east, west, south, north; // named for the way that their wavelets travel
u16 row[1] address(0x7c45), column[1] address(0x7c46);
sp u[n=1];

xp x = (xp)column[0];
xp y = (xp)row[0];
step in [0, STEPS) {
    sp share = u[0] * 0.125;
    sp sum = u[0] * 0.5;
    if (x < W - 1) east[] <- share;
    if (x > 0) west[] <- share;
    if (y < H - 1) south[] <- share;
    if (y > 0) north[] <- share;
    if (x > 0) sum = sum + east[];
    if (x < W - 1) sum = sum + west[];
    if (y > 0) sum = sum + south[];
    if (y < H - 1) sum = sum + north[];
    u[0] = sum;
}
