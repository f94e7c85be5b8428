// Attention. Each PE holds T keys and their values. The PE at the corner talks to the host.
import math;
import mesh;
xp param T, D, QUERIES;
sp socket queries, answers;
sp keys[t=T][d=D], values[t=T][d=D];
sp query[D], score[T];
sp sum[D + 1]; // of the weighted values, and then of the weights
let t in [0, T);
let d in [0, D);

u1 is_corner = mesh_rank(MESH_ALL) == 0;
sp scale = rsqrt(D);
n in [0, QUERIES) {
    if (is_corner) ∀d query[d] <- queries[] * scale;
    mesh_broadcast(MESH_ALL, 0, D, query);
    ∀t ∀d score[t] <- ∑ keys[t][d] * query[d];

    // With the greatest score taken off, no exponential overflows.
    sp greatest = score[0];
    ∀t greatest = max(greatest, score[t]);
    greatest = mesh_combine(MESH_ALL, MESH_MAX, greatest);
    ∀t score[t] <- exp(score[t] - greatest);

    ∀d sum[d] <- 0.0;
    ∀t ∀d sum[d] <+- score[t] * values[t][d];
    ∀t sum[D] <- ∑ score[t];
    mesh_reduce(MESH_ALL, MESH_SUM, 0, D + 1, sum);
    sp share = 1.0 / sum[D];
    if (is_corner) ∀d answers[] <- sum[d] * share;
}
