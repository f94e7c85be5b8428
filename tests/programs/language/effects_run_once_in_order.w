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

// A destination's subscript is taken before the sum that is stored there.
xp chosen[1], summed[2];
function move_on() -> xp { chosen[0] = 1; return 2; }
summed[chosen[0]] = ∑ k in [0, 2) move_on();
// expect summed = 4 0
