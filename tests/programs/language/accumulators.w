sp v[3] = {1, 2, 3}, out[4] = {-1, -1, -1, -1};
let k in [0, 3);
function more() {
    #pragma dot state on
    ∀k out[3] = ∑ v[k] * 1.0;
}
[[dot.load(off)]] ∀k out[0] = ∑ v[k] * v[k];
[[dot.id(1)]] ∀k out[1] = ∑ v[k] * 2.0;
[[dot.state(on)]] { ∀k out[2] = ∑ v[k] * 10.0; }
more();
// expect out = -1 12 74 80
