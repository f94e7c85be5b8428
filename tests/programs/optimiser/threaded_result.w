// The returns lead straight to what the caller does with each.
xp a[50], out[1];
function holds(xp wanted) -> xp {
    i in [0, 50) if (a[i] == wanted) return 0x55;
    return 0;
}
xp found = holds(4);
if (found == 0x55) out[0] = 1;
// in a = 1*30 4 2*19
// expect out = 1
// code 0 0x55
