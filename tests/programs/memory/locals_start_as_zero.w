xp n[1] = {20}, out[1];
{ xp first[30]; first[n[0]] <- 1; out[0] <- first[20]; }
{ xp second[30]; out[0] <+- second[n[0]]; }
// expect out = 1
