// set STEPS=40000
// set BELOW=-32769
// set COUNT=-1
// set WIDE=3000000000
// set MASK=0x10000
// set FLAG=2
// set HUGE=1e39
// set TINY=1e-9
xp param STEPS; // error: 'STEPS' needs a whole number that fits in xp, not '40000'
xp param BELOW; // error: fits in xp, not '-32769'
u16 param COUNT; // error: fits in u16, not '-1'
s32 param WIDE; // error: fits in s32, not '3000000000'
xp param MASK;  // error: fits in xp, not '0x10000'
u1 param FLAG;  // error: fits in u1, not '2'
sp param HUGE;  // error: a number that fits in sp, not '1e39'
hp param TINY;  // error: a number that fits in hp, not '1e-9'
// says write 0x9c40 if bits are meant
