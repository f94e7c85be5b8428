// An unsuffixed literal takes its type from the other operand, or else from the destination.
xp n[1] = {20}, negative[1] = {-1};
u16 big[1] = {0xffff};
u32 out[6];
out[0] = 1 << n[0];
out[1] = n[0] ? 40000 : 1;
out[2] = negative[0];
out[3] = big[0] + 1;
out[4] = negative[0] == 0xffff ? 1 : 0;
out[5] = big[0] > negative[0] - 1 ? 1 : 0;
// expect out = 1048576 40000 4294967295 0 1 1

sp real[2] = {n[0] * 0.5, 3:sp / 2};
// expect real = 10 1.5
