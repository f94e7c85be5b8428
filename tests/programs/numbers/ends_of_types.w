// Through Paint, which must pass hexadecimal on as bits.
// loop s
// set LEAST=-32768
// set MOST=32767
// set TOP=65535
// set WIDE=4294967295
// set MASK=0x8001
// set SIGN=0x80000000
xp socket s;
xp param LEAST, MOST, MASK;
u16 param TOP;
u32 param WIDE;
s32 param SIGN;
s32 o[6] = {LEAST, MOST, TOP, MASK, SIGN, -32768:xp};
u32 w[1] = {WIDE};
// expect o = -32768 32767 65535 -32767 -2147483648 -32768
// expect w = 4294967295
