// A systolic product. Each row passes on the numbers 0 to 7 again and again, and each column its own
// number. Every PE adds up the products of those that meet in it.
xp param SIDE, STEPS;
sp socket east, south;
u16 row[1] address(0x7c45), column[1] address(0x7c46);
sp product[n=1];

xp x = (xp)column[0], y = (xp)row[0];
step in [0, STEPS) {
    sp a = (sp)(step & 7), b = (sp)x;
    if (x > 0) a = east[];
    if (y > 0) b = south[];
    if (x < SIDE - 1) east[] <- a;
    if (y < SIDE - 1) south[] <- b;
    product[0] <+- a * b;
}
