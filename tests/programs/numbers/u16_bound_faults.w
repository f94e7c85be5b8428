// in n = 40000
// status 5
u16 n[1];
xp o[4];
i in [0, n[0]) o[0] += 1;
// says the bound 40000 does not fit in an xp
// says u16_bound_faults.w:5
