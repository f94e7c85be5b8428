// in n = 65536
// status 5
u32 n[1];
xp o[4];
o.base = n[0];
o[0] = 1;
// says the address 65536 does not fit in an xp
// says wide_base_faults.w:5
