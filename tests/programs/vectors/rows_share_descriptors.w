// The loop over l sets no descriptor, so it is unrolled, and only loads come between the vectors.
sp a[16][16] = {2}, b[16][16] = {3}, product[16][16];
i in [0, 16) l in [0, 16) j in [0, 16) product[i][j] <+- a[i][l] * b[l][j];
sp first[1] = {product[0][0]};
// expect first = 6
// code 16 fmacs
