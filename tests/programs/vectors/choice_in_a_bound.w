// A choice in the bound of a vector loop is not among those that are moved out of its body.
// expect a = 3 3 3 3 3 3 3 3 3 0 0 0
xp given[1] = {1}, a[12];
i in [0, given[0] > 0 ? 9 : 12) a[i] <- 3;
