xp calls[1], out[4];
function next() -> xp {
    calls[0] <+- 1;
    return calls[0];
}
out[next()] <+- 10 * next();
out[2] = next() - next();
out[3] = calls[0] > 0 ? next() : next() + next();
out[0] = calls[0] < 0 && next() > 0; // warning: the right side of '&&' always runs
// expect out = 0 20 -1 5
// expect calls = 6
