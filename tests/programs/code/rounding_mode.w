// Under another rounding mode, only what is exact may be worked out beforehand.
xp float_control[1] address(0x7e0c) = {0x03c2};
sp out[2];
xp whole[1];
sp one = 1.0, three = 3.0;
out[0] <- one / three;
out[1] <- one + three;
whole[0] <- (xp)(three * 0.25);
// expect out = 0.3333333 4
// expect whole = 0
// code fdivs
// code 0 fadds
