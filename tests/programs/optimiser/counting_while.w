xp a[20], b[20], c[20], n[1], rounds_taken[1];
xp i = 0, end = n[0];
while (i < end) { a[i] = 3; i += 1; }
xp j = 2;
while (j <= 18) { b[j] = 4; j += 1; }
xp k = n[0] & 3;
while (k < 19) { c[k] = 5; k += 4; }
xp wraps = 32760, rounds = 0;
while (wraps < 32767) { rounds += 1; wraps += 3; }
rounds_taken[0] = rounds;
// in n = 15
// expect a = 3*15 0*5
// expect b = 0 0 4*17 0
// expect c = 0 0 0 5 0 0 0 5 0 0 0 5 0 0 0 5 0*4
// expect rounds_taken = -21843
// code 0 st16 \[R
// code 3 this loop is one vector instruction
