// in n = 65538
// status 5
u32 n[1];
xp o[4];
iterator it = ∀r in [0, 2) ∀c in [0, n[0]) o[c];
o[1] = it[];
// says the bound 65538 does not fit in an xp
// says bound_of_an_iterator_faults.w:5
