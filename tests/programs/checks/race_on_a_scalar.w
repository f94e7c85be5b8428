// with check
xp count = 0, out[1];
function bump() { count += 1; }
parallel { bump(); out[0] <- count; }
// status 5
// says race between parallel branches: count is
