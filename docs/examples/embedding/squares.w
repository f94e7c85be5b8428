xp param N;
xp v[n=N];

i in [0, N) v[i] <- v[i] * v[i];
