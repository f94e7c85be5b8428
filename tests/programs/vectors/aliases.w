struct pair { xp left, right; } pairs[16];
xp a[17], view[16] address(&a), out[2];
// in a = 1*17
function step(xp to[], xp from[]) { i in [0, 16) to[i + 1] <- from[i] * 2 + 1; }
step(a, view);
i in [0, 16) { pairs[i].left <- 3; }
i in [0, 15) pairs[i + 1].right <- pairs[i].left * 2 + 1;
out[0] <- a[10];
out[1] <- pairs[15].right;
// expect out = 2047 7
// code w:4: not a vector instruction
// code w:7: this loop is 2 vector instructions
