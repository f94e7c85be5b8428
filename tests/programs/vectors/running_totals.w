// A result that is stored on every round is no reduction.
xp a[20], running[20], rows[2][10];
// in a = 1*20
xp total = 0;
i in [0, 20) { total += a[i]; running[i] <- total; }
∀r in [0, 2) ∀c in [0, 10) { total += a[c]; rows[r][c] <- total; }
// expect running = 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20
// expect rows = 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40
