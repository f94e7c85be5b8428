u32 out[1];
u32 x = out[0];
while (x % 2 == 1) { x = (x >> 1) ^ 0x12345678; }
out[0] = x;
// in out = 1
// expect out = 305419896
// code imov32 D. = 0x12345678
// code 0 xor32 .*0x12345678
