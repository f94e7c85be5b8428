// Running past one pinned array into the next is seen by later reads of that one.
// in at = 2 4
// expect seen = 5 6 7
xp a[2] address(0x100), b[2] address(0x102);
xp at[n=2], seen[n=3];

b[0] = 1;
a[at[0]] = 5;
seen[0] = b[0];

i in [0, at[1]) a[i] <- 6;
seen[1] = b[0];

b[0] = 7;
seen[2] = a[at[0]];
b[0] = 8;
