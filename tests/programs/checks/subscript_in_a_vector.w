// with check
// in n = 9
xp n[1], a[6][20], b[6][20];
r in [0, 6) c in [0, n[0]) a[r][3 * c + 1] <- b[r][c] + 1;
// status 5
// says subscript 22 of a is out of bounds: its range is [0, 20)
// code this loop is one vector instruction
