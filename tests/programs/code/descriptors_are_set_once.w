sp a[8], b[8], out[1];
xp n[1] = {6};
// in a = 1*8
xp count = 0;
while (count < n[0]) { count += a[count] > 0.0 ? 2 : 1; }
i in [0, count) b[i] <- (a[i] + 1.0) * 3.0 + 2.0;
out[0] <- (∑ i in [0, 8) a[i] * b[i]) + 1.0;
// expect b = 8*6 0 0
// expect out = 49
// code 1 setds0l
// code fadds .* = A0, 
