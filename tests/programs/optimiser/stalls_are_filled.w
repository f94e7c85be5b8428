sp a[2], out[2];
out[0] = (a[0] * 3.0 + 1.5) * 5.0;
out[1] = (a[1] * 7.0 + 2.5) * 9.0;
// in a = 1 2
// expect out = 22.5 148.5
// code fmuls .*\n.*fmuls .*\n.*fadds .*\n.*fadds
