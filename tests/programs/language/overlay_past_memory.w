xp last[1] address(0x5fff);
xp wide[2] address(&last);  // error: 'wide' would lie at 0x5fff to 0x6000
sp pair[1] address(&last);  // error: 'pair' would lie at 0x5fff to 0x6000
xp odd[4] address(0x101);
sp even[1] address(&odd);   // error: its address must be even
