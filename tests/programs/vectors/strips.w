xp a[600], b[600], n[1] = {530}, ballast[22000];
// in a = 2*600
// in b = 5*600
i in [0, n[0]) b[i] <- (a[i] + 1) * (b[i] - 1) - b[i];
// expect b = 7*530 5*70
// code , 256 rounds at a time
