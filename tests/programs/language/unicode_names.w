typedef sp ℝ³[3];
ℝ³ v⃗₀ ← {1, 2, 2};
sp out[3];
let d ∈ [0, 3);
sp q ← 3, q² ← 0, q⁻¹ ← 0.5, q′ ← 7;
∀d q² ←̟ v⃗₀[d] * v⃗₀[d];
out[0]←q²; out[1]←q * q⁻¹; out[2]←q′;
// expect out = 9 1.5 7
