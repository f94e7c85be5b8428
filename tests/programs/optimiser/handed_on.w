xp a[50], out[1], last[1];
i in [1, 50) a[i] = (a[i - 1] * 3 + 1) ^ i;
last[0] = a[49];
xp x = out[0];
while (x * x < 900) { x = (x * x) >> 1; }
out[0] = x;
// in a = 1 0*49
// in out = 3
// expect last = 18389
// expect out = 32
// code 2 a value is handed
