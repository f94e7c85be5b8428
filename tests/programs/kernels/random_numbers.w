// A Monte Carlo estimate of π / 4, and the CRC-32 of "123456789".
u32 inside[n=1], crc[n=1];
u32 seed = 1;
union word { u32 bits; sp real; };
function uniform() -> sp {
    seed = seed * 1664525 + 1013904223;
    union word w;
    w.bits = seed >> 9 | 0x3f800000;
    return w.real - 1;
}
n in [0, 2000) { sp x = uniform(), y = uniform(); inside[0] += x * x + y * y < 1; }
u32 c = 0xffffffff;
byte in [0, 9) { c = c ^ (49 + byte); b in [0, 8) c = c >> 1 ^ (c & 1 ? 0xedb88320 : 0); }
crc[0] = ~c;
// expect inside = 1585
// expect crc = 3421780262
