xp param N;
xp socket from;
xp sum[n=1];

i in [0, N) sum[0] <+- from[];
