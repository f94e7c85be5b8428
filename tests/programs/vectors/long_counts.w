// The length that means "endless" must not come about by chance, nor may a count overflow.
xp n[2] = {32767, 300}, one[1] = {1}, many[300];
u16 single[1], nested[1], fixed[1], wide[1];
i in [0, n[0]) single[0] <- single[0] + one[0];
∀r in [0, n[1]) ∀c in [0, 200) nested[0] <+- many[c] + 1;
i in [0, 300) many[i] <- 1;
∀r in [0, 217) ∀c in [0, 151) fixed[0] <+- many[c];
∀r in [0, 200) ∀c in [0, n[1]) wide[0] <+- many[c];
// expect single = 32767
// expect nested = 60000
// expect fixed = 32767
// expect wide = 60000
