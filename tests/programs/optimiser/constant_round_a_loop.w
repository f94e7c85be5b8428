// Only by supposing so can it be shown that `mode` stays 1.
xp a[4], out[1];
xp mode = 1, total = 0;
while (total < a[0]) {
    if (mode != 1) mode = mode * a[1];
    total += mode + 1;
}
out[0] = total;
// in a = 9 5 0 0
// expect out = 10
// code 0 imul16
