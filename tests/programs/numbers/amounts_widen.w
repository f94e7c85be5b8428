// An amount that the other operand's type cannot hold makes the operation 32 bits wide.
xp param W = 762, NX = 64;
xp v[1] = {100};
u16 u[1] = {5};
s32 o[8];
o[0] = v[0] + 40000;
o[1] = v[0] * (W * NX);
o[2] = W * NX / v[0];
o[3] = v[0] < 40000 ? 1 : 0;
o[4] = u[0] > -1 ? 1 : 0;
o[5] = min(v[0], 50000);
o[6] = v[0] ? -3 : u[0];
o[7] = u[0] / -5;
// expect o = 40100 4876800 487 1 1 100 -3 -1
