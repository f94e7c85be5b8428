// A range's bounds are evaluated at each loop that uses it, and once for each.
xp stop, out[4];
let k in [0, stop);
function count() -> xp {
    xp trips = 0;
    ∀k { trips <+- 1; stop <+- 1; }
    return trips;
}
out[0] = count();
stop = 3;
out[1] = count();
k in [0, 2) out[2] <+- 1;
stop = 2;
∀k ∀k out[3] <+- k + 1;
// expect out = 0 3 2 6
