xp a[100], sum[2], alias[4];
i in [0, 100) if (a[i] > 2) sum[1] += a[i];
i in [0, 100) {
    alias[3] += 1;
    alias[a[i]] += 1;
}
// in a = 3*70 2*30
// in sum = 0 5
// expect sum = 0 215
// expect alias = 0 0 30 170
// code sum is kept in a register
// code 0 alias is kept
// with nests=0
