xp param N;
sp x[n=N], y[n=N];

i in [0, N) y[i] <+- 2.0 * x[i];
