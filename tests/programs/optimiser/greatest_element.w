sp a[40], out[1];
sp most = 0.0;
i in [0, 40) if (a[i] > most) most = a[i];
out[0] = most;
// in a = 1*20 7.5 nan -9*18
// expect out = 7.5
// code fmaxs .*\[T
