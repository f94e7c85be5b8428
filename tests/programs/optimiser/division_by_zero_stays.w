xp a[2], out[2];
i in [0, a[0]) out[1] += 7 / a[1];
out[0] = 1;
xp unused = 5 / a[1];
out[0] = 2;
// in a = 0 0
// status 5
// says division_by_zero_stays.w:4
// code st16 \[out\] = 0x1
