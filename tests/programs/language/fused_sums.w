// 4097 * 4097 needs 25 bits, so the last shows only if the product is not rounded.
sp a[1] = {4097.0}, out[6] = {-16785408.0, -16785408.0, -16785408.0, 16785408.0};
out[0] <+- a[0] * a[0];
out[1] += (a[0] * a[0]);
out[2] = out[2] + a[0] * a[0];
out[3] -= a[0] * a[0];
sp p[2] = {-16785408.0, 4097.0}, q[2] = {1.0, 4097.0};
out[4] <- ∑ k in [0, 2) p[k] * q[k];
out[5] <- 2.0 * (∑ k in [0, 2) p[k] * q[k]);
// expect out = 1 1 0 0 1 2
