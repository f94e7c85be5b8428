// An inner loop of more than 32767 rounds is not an empty one.
xp a[2] = {1, 2}, o[3];
iterator it = ∀r in [0, 2) ∀c in [-20000, 20000) a[r];
i in [0, 3) o[i] <- it[];
// expect o = 1*3
