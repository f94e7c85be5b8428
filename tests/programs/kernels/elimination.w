// Gaussian elimination with pivoting. Rows i and k may be one row, for all the compiler knows.
// code :19: this loop is 2 vector instructions
xp const N = 10;
sp a[r=N][c=N], x[n=N];
xp thousandths[n=N];
let i in [0, N); let j in [0, N); let k in [0, N);
function abs(sp v) -> sp { return v < 0 ? -v : v; }
∀i ∀j a[i][j] = (i * 5 + j * 3) % 11 + (i == N - 1 - j ? 20 : 0);
∀i x[i] = ∑ j in [0, N) a[i][j] * j;

∀k {
    xp pivot = k;
    sp best = 0;
    i in [k, N) { sp size = abs(a[i][k]); if (size > best) { best = size; pivot = i; } }
    ∀j { sp s = a[k][j]; a[k][j] = a[pivot][j]; a[pivot][j] = s; }
    sp s = x[k]; x[k] = x[pivot]; x[pivot] = s;
    i in [k + 1, N) {
        sp f = a[i][k] / a[k][k];
        j in [k, N) a[i][j] -= f * a[k][j];
        x[i] -= f * x[k];
    }
}
back in [0, N) {
    xp i = N - 1 - back;
    x[i] = (x[i] - (∑ j in [i + 1, N) a[i][j] * x[j])) / a[i][i];
}
∀i thousandths[i] = 1000 * x[i];
// expect thousandths = 0 1000 2000 3000 4000 5000 6000 7000 8000 9000
