// with check
// in n = 65538
// status 5
// says the subscript 65538 does not fit in an xp
u32 n[1];
xp o[4];
o[n[0]] = 1;
