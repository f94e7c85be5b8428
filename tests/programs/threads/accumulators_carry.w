// An accumulator keeps its value into a branch, and out of it.
// loop s
sp socket s;
sp v[3] = {1, 2, 3}, out[4];
let k in [0, 3);
∀k out[0] = ∑ v[k] * v[k];
[[dot.id(1)]] ∀k out[0] = ∑ v[k] * 2.0;
[[dot.state(on)]] {
    parallel {
        { ∀k out[1] = ∑ s[] * v[k]; s[]; }
        { ∀k s[] <- 10.0; s[] <- 0.0; [[dot.id(1)]] ∀k out[2] = ∑ v[k] * 1.0; }
    }
    ∀k out[3] = ∑ v[k] * 100.0;
}
// expect out = 12 74 18 674
