xp p[1] address(8000), a[5000], b[7000], o[2];
{ xp first[10500]; first[o[0]] <- 1; o[1] += first[0]; }
{ sp second[5000]; second[o[0]] <- 2; o[1] += (xp)second[0]; }
// expect o = 0 3
