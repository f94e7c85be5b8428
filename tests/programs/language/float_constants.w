// Each is rounded once, from its digits, and each typed operator rounds to its type.
hp halves[4] = {1.00048828125000000001, 1.00048828125:hp, 6.0e-8, 65519.0};
u16 half_bits[4] address(&halves);
// expect half_bits = 15361 15360 1 31743

ep short[2] = {1.00048828125000000001, 3:ep / 7:ep};
u32 short_bits[2] address(&short);
// expect short_bits = 1065361408 1054564352

sp singles[4] = {16777216.0:sp + 1.0 + 1.0, 16777216.0 + 1.0 + 1.0, -0.0, 1.0e-45};
u32 single_bits[4] address(&singles);
// expect single_bits = 1266679808 1266679809 2147483648 1

hp large[1] = {(hp)65520.0};
// expect large = inf
