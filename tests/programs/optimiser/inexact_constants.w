// Where the rounding mode may change, only exact operations fold, and none is shared.
xp control[1] address(0x7e0c);
sp x[1], out[3];
sp one = 1.0, three = 3.0;
out[0] = three + one;
sp nearest = x[0] / three;
control[0] = 0x03c2;
out[1] = nearest - x[0] / three;
out[2] = nearest - one / three;
// in x = 1
// expect out = 4 2.9802322e-08 2.9802322e-08
// code 3 fdivs
// code 0 fadds
