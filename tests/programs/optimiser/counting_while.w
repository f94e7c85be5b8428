xp a[20], b[20], n[1];
xp i = 0, end = n[0];
while (i < end) { a[i] = 3; i += 1; }
xp j = 2;
while (j <= 18) { b[j] = 4; j += 1; }
// in n = 15
// expect a = 3*15 0*5
// expect b = 0 0 4*17 0
// code 0 main_bb.*\n.*st16
// code 2 this loop is one vector instruction
