xp a[4] address(0x100) = {1, 2, 3}, b[3] address(0x102) = {3, 0, 5}, c[5] address(0x100);
sp const one[1] address(0x200) = {1.0};
u32 bits[1] address(0x200), o[1];
xp next[1] address(0x202);
next[0] = 1;
o[0] = bits[0];
// expect c = 1 2 3 0 5
// expect o = 1065353216
