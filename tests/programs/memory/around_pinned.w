xp pinned[4] address(2), low[2], later[3];
sp banked[2] bank(2);
i in [0, 4) pinned[i] <- 1;
i in [0, 3) later[i] <- 2;
// expect pinned = 1*4
// code ^xp low\[2\] address\(0x0\)
// code ^xp later\[3\] address\(0x6\)
// code ^sp banked\[2\] address\(0xa\)
