// with check
// in at = 3 24000
xp at[2], a[24550];
parallel { a[at[0]] <- 1; a[at[1]] <- 2; }
at[0] <- a[3];
// expect at = 1 24000
// code ^ +watch
