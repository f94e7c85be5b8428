xp next[4] = {1, 2, 3, 0}, out[1];
xp at = 1, last = 0;
while (at != 0) { last = last * at + 1; at = next[at]; }
out[0] <- last;
// expect out = 10
// A branch that is not taken and a jump cost less than one that is taken.
// code jnc .*\n +jmp main_bb
