sp m[2][3] = {{1, 2, 3}, {4, 5, 6}}, rows[2] = {99, 99}, out[4] = {99, 99, 99, 99};
let r in [0, 2);
let c in [0, 3);
∀r ∀c rows[r] = ∑ m[r][c] * m[0][c];
∀r ∀c out[0] = ∑ m[r][c] * m[r][c];
again in [0, 5) ∀c out[1] = ∑ m[0][c] * m[0][c];
∀r { ∀c out[2] = ∑ m[r][c] * m[0][c]; }
c in [0, 0) out[3] = ∑ m[0][c] * m[0][c];
// expect rows = 14 32
// expect out = 91 14 32 0
