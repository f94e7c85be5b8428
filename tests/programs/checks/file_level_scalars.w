// with check
xp calls, found, out[2];
function count() { calls += 1; }
i in [0, 3) count();
if (out[0] > 0) found = 1;
out[0] <- calls;
out[1] <- found;
// expect out = 3 0
