xp a[60], k[3], out[8];
i in [0, k[0]) {
    out[a[i]] += k[1] * k[2] + 100 / k[1];
}
// in a = 1*30 2*30
// in k = 33 5 2
// expect out = 0 900 90 0*5
// code 1 imul16 .*invariants.w:3
// code 1 idiv16
// code invariant work moved out
