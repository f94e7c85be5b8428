// Phis that read one another must all take their old values.
xp n[1] = {5}, out[4];
xp a = 1, b = 2, c = 3, previous = 0, k = 0;
while (k < n[0]) { xp t = a; a = b; b = c; c = t; previous = k; k += 1; }
out[0] = a; out[1] = b; out[2] = c; out[3] = previous;
// expect out = 3 1 2 4
