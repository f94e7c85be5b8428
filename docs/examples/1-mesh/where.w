// Every PE runs this same code, and can ask its own registers where it is.
u16 row[1] address(0x7c45), column[1] address(0x7c46);

xp place[n=1];
place[0] = (xp)row[0] * 10 + (xp)column[0];
