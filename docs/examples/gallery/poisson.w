// Conjugate gradients for Poisson's equation, with five points and zero around the grid.
import mesh;
xp param T, MOST_STEPS;
sp f[r=T][c=T], u[r=T][c=T];
sp residual[T][T], direction[T + 2][T + 2], applied[T][T];
let i in [0, T);
let j in [0, T);

function residual_squared() -> sp {
    sp own;
    ∀i ∀j own <- ∑ residual[i][j] * residual[i][j];
    return mesh_combine(MESH_ALL, MESH_SUM, own);
}

residual = f;
∀i ∀j direction[i + 1][j + 1] <- f[i][j];
sp squared = residual_squared();
sp goal = 1.0e-10 * squared;
xp steps = 0;
while (steps < MOST_STEPS && squared > goal) {
    mesh_halo(0, 1, T, T, direction);
    ∀i ∀j applied[i][j] <- 4.0 * direction[i + 1][j + 1] - direction[i][j + 1]
                           - direction[i + 2][j + 1] - direction[i + 1][j] - direction[i + 1][j + 2];
    sp curvature;
    ∀i ∀j curvature <- ∑ direction[i + 1][j + 1] * applied[i][j];
    sp alpha = squared / mesh_combine(MESH_ALL, MESH_SUM, curvature);
    ∀i ∀j u[i][j] <+- alpha * direction[i + 1][j + 1];
    ∀i ∀j residual[i][j] <+- -alpha * applied[i][j];
    sp before = squared;
    squared = residual_squared();
    sp beta = squared / before;
    ∀i ∀j direction[i + 1][j + 1] <- residual[i][j] + beta * direction[i + 1][j + 1];
    steps = steps + 1;
}
