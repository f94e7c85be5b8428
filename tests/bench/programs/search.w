// Binary searches, and greatest common divisors by subtraction: branches that are hard to predict.
xp answer[n=1], table[n=512];
i in [0, 512) table[i] <- 7 * i + (i & 3);
xp seed = 1;
xp total = 0;
round in [0, 3000) k in [0, 1000) {
    seed = (seed * 13 + 5) & 2047;
    xp low = 0;
    xp high = 512;
    while (high - low > 1) {
        xp middle = (low + high) >> 1;
        if (table[middle] <= seed) low = middle; else high = middle;
    }
    xp a = low + 1;
    xp b = (k & 63) + 20;
    while (a != b) { if (a > b) a = a - b; else b = b - a; }
    total = (total + a + low) & 8191;
}
answer[0] = total;
