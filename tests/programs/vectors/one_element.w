sp a[1] = {2}, b[1];
xp n = 1;
∀i in [0, n) ∀j in [0, 1) b[i] <- a[j] * 3.0;
// expect b = 6
// code 0 \[T
// code 0 jnc
