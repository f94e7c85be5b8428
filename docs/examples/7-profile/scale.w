xp param TUNED;
sp x[n=500], total[n=1];

i in [0, 500) x[i] <- 2.0;
i in [0, 500) total[0] <+- x[i];
sp sum = total[0];
if (TUNED == 0) {
    i in [0, 500) x[i] <- x[i] / sum;
} else {
    sp inverse = 1.0 / sum;
    i in [0, 500) x[i] <- x[i] * inverse;
}
