// Conjugate gradients on a CSR matrix.
xp const N = 12, NZ = 3 * N - 2;
xp start[n=N + 1], column[n=NZ];
sp value[n=NZ], x[n=N], b[n=N], r[n=N], p[n=N], q[n=N];
xp rounds[n=1];
let i in [0, N);
function dot(sp u[], sp v[]) -> sp { return ∑ i in [0, N) u[i] * v[i]; }
function multiply(sp out[], sp v[]) {
    ∀i out[i] <- ∑ k in [start[i], start[i + 1]) value[k] * v[column[k]];
}
xp at = 0;
∀i {
    j in [max(i - 1, 0), min(i + 2, N)) {
        column[at] = j;
        value[at] = i == j ? 2.0 : -1.0;
        at += 1;
    }
    start[i + 1] = at;
    b[i] = 1;
}
r = b; p = b;
sp rho = dot(r, r);
while (rho > 1e-6 && rounds[0] < 100) {
    multiply(q, p);
    sp alpha = rho / dot(p, q);
    ∀i x[i] <+- alpha * p[i];
    ∀i r[i] -= alpha * q[i];
    sp next = dot(r, r);
    ∀i p[i] = r[i] + next / rho * p[i];
    rho = next;
    rounds[0] += 1;
}
// expect x = 6 11 15 18 20 21 21 20 18 15 11 6
