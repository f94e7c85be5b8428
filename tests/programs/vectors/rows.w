// Rows that are chosen at run time are one row or apart, unless a loop runs on into the next.
xp n[4] = {0, 1, 2, 10923};
xp same[2][8] = {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2}, long[3][8] = {1}, wraps[24] = {1};
xp first = n[0], second = n[1], far = n[3];

j in [0, 8) same[second][j] <- same[second][j] + 3 * same[first][j];
// code rows.w:6: this loop is 2 vector instructions
j in [0, 8) same[first][j] <- same[first][j] + 3 * same[n[0]][j];
// expect same = 4*8 5*8

j in [0, 16) long[second][j] <- 2 * long[first][j] + 1;
// expect long = 1 0*7 3 1*7 7 3*7

// 6 * 10923 wraps round to 2, which is no multiple of 6.
j in [0, 6) wraps[6 * far + j] <- 2 * wraps[6 * first + j] + 1;
// expect wraps = 1 0 3 1 7 3 15 7 0*16
