xp a[4] = {1, 2, 3, 4}, view[2], control[1], out[2];
view.base = (xp)(a.base) + 2;
view[0] <- 9;
out[0] <- a[2];
a[3] <- 8;
out[1] <- view[1];
control.base = 0x7b34;
control[0] <- 4;
// expect out = 9 8
// Neither address can be a routing register's.
// code 0 routing 
