sp a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8}, out[4];
xp m[2][3] = {{4, -9, 2}, {8, 1, 3}}, n[1] = {3}, ends[3];
sp total = 0.5;
i in [0, 4) total <+- a[i];
out[0] <- total;
out[1] <- ∑ i in [0, 4) a[i] * b[i];
i in [0, 4) out[2] <+- a[i] * b[i];
xp most = -100, least = 100, last = 0;
∀r in [0, 2) ∀c in [0, n[0]) { most = max(most, m[r][c]); least = min(least, m[r][c]); }
c in [0, 3) last = m[1][c] + 1;
ends[0] = most;
ends[1] = least;
ends[2] = last;
// expect out = 10.5 70 70 0
// expect ends = 8 -9 4
// code 2 fdps A0 = A0, \[T..\], \[T..\]
// code max16 (R.) = \1, \[T..\]
// code 0 not a vector
