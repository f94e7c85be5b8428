// Neither the order of declaration nor the largest first fills these gaps.
xp p[1] address(8001), q[1] address(16003), r[1] address(24500);
xp a[5000], b[4001], c[4000], d[3001], e[4248];
sp f[2124];
a[4999] <- 1; b[4000] <- 2; c[3999] <- 3; d[3000] <- 4; e[4247] <- 5; f[2123] <- 6;
p[0] <- a[4999] + b[4000] + c[3999]; q[0] <- d[3000] + e[4247]; r[0] <- f[2123];
// expect p = 6
// expect q = 9
// expect r = 6
