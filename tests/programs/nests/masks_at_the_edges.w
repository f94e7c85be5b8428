sp a[96];
xp below[96], x[96], less[96];
// in a = nan*16 -0*16 0*16 -inf*16 inf*16 -1e-45*16
// in x = -32768*32 32767*32 5*32
i in [0, 96) below[i] <- a[i] <= 0.0;
i in [0, 96) less[i] <- x[i] < x[95 - i];
// expect below = 0*16 -1*48 0*16 -1*16
// expect less = -1*32 0*64
// code 2 choices made by masks
