xp a[6] = {1, 2, 3, 4, 5, 6}, n[1] = {2}, out[8];
iterator walk = ∀again in [0, ∞) ∀i in [0, 6) a[i];
xp total = 0;
i in [0, n[0]) total += walk[];
out[0] <- total;
out[1] <- walk[];
i in [2, 6) out[i] <- walk[];
iterator odd = ∀i in [0, 3) a[i * n[0]];
out[6] <- odd[] * 10 + odd[];
reset odd;
out[7] <- odd[];
// expect out = 3 3 4 5 6 1 13 1
