// A choice becomes a mask in a vector instruction, for each comparison with a constant.
// in x = -32768*16 -5*16 -1*16 0*16 1*16 4*16 5*16 6*16 32767*16
xp x[144], y0[144], y1[144], y2[144], y3[144], y4[144], y5[144], y6[144], y7[144];
i in [0, 144) y0[i] <- x[i] == 0 ? 7 : 0;
i in [0, 144) y1[i] <- x[i] == 5 ? 7 : 0;
i in [0, 144) y2[i] <- x[i] != 5 ? 7 : 0;
i in [0, 144) y3[i] <- x[i] < 5 ? 7 : 0;
i in [0, 144) y4[i] <- x[i] <= -5 ? 7 : 0;
i in [0, 144) y5[i] <- x[i] > 5 ? 7 : 0;
i in [0, 144) y6[i] <- x[i] >= -5 ? 7 : 0;
i in [0, 144) y7[i] <- x[i] < -5 ? 7 : 0;
// expect y0 = 0*48 7*16 0*80
// expect y1 = 0*96 7*16 0*32
// expect y2 = 7*96 0*16 7*32
// expect y3 = 7*96 0*48
// expect y4 = 7*32 0*112
// expect y5 = 0*112 7*32
// expect y6 = 0*16 7*128
// expect y7 = 7*16 0*128
// code 0 not a vector instruction
