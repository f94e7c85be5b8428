// Only the chosen arm runs, and two constant arms take their common type.
xp param ON = 1;
xp calls[1], pick[2] = {1, 0}, got[2];
sp quarter[2];
u32 wide[1];
function count(xp v) -> xp { calls[0] += v; return calls[0]; }
i in [0, 2) got[i] = pick[i] != 0 ? count(3) + count(10) : count(100) - count(1000);
quarter[0] = (ON ? 1 : 2.0) / 4;
quarter[1] = (ON ? 1 : 2:xp) / 4;
wide[0] = (ON ? 65535 : 1:u32) + 1;
// expect got = 16 -1000
// expect calls = 1113
// expect quarter = 0.25 0
// expect wide = 65536
