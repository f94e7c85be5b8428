// in n = 65539
// status 5
s32 n[1];
xp o[4];
o[0] <- ∑ i in [0, n[0]) i;
// says the bound 65539 does not fit in an xp
// says bound_of_a_sum_faults.w:5
