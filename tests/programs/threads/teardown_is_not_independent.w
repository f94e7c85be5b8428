xp routes[24] address(0x7c00), counter[1] address(0x7b34), out[1];
counter[0] <- 4;
out[0] <- 1;
#pragma teardown on
{ routes[4] <- 0x30; }
// expect out = 1
// code ^task teardown id\(29\)
// code 1 routing st16
// code 0 ^independent;
