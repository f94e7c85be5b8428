sp x[n=100], y[n=100], large[n=100];
xp count[n=1];

i in [0, 100) y[i] <- x[i] * 3.0;

i in [0, 100) {
    if (y[i] > 0.5) { large[count[0]] <- y[i]; count[0] <+- 1; }
}
