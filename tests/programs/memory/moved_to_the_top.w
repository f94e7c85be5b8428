// The compiler's own words make way for an address that is fixed.
sp o[4], a[600], b[600], c[600], d[600], scratch[4];
scratch.base = 24568;
i in [0, 4) scratch[i] = i + 1;
i in [0, 600) a[i] <- a[i] * b[i] + c[i] * d[i] + a[i] * d[i];
i in [0, 4) o[i] = scratch[i];
// expect o = 1 2 3 4
