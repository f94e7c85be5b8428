struct point { xp tag; sp mass; };
function corner(xp m[][], xp row) { return m[row][1]; }
function through(xp m[][]) { return corner(m, 1); }
function second(xp v[]) { return v[1]; }
function mark(struct point p[]) { p[0].tag = 7; }
function half(xp v) {
    if (v == 0) return 0;
    return v * 0.5;
}

xp narrow[2][2] = {1, 2, 3, 4}, wide[2][3] = {{1, 2, 3}, {4, 5, 6}}, out[5];
struct point lone;
mark(lone);
out[0] = corner(narrow, 1);
out[1] = corner(wide, 1);
out[2] = through(wide);
out[3] = second(wide[out[0] - 4]);
out[4] = lone.tag;
sp halved[1] = {half(3)};
// expect out = 4 5 5 2 7
// expect halved = 1.5
