// in n = 4294967295
// status 5
u32 n[1];
xp o[4];
let i in [0, n[0]);
∀i o[0] += 1;
// says the bound 4294967295 does not fit in an xp
// says u32_bound_faults.w:6
