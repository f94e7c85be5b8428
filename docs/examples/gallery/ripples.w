// The wave equation on a torus, to fourth order in space. Every STEPS steps it keeps a frame.
import mesh;
xp param T, FRAMES, STEPS;
sp const COURANT_SQUARED = 0.25;
sp start[r=T][c=T];
hp frames[f=FRAMES][r=T][c=T];
sp height[T + 4][T + 4], speed[T][T];
let i in [2, T + 2);
let j in [2, T + 2);

∀i ∀j height[i][j] <- start[i - 2][j - 2];
frame in [0, FRAMES) {
    ∀i ∀j frames[frame][i - 2][j - 2] <- (hp)height[i][j];
    step in [0, STEPS) {
        mesh_halo(MESH_ALL, 2, T, T, height);
        ∀i ∀j {
            sp near = height[i - 1][j] + height[i + 1][j] + height[i][j - 1] + height[i][j + 1];
            sp far = height[i - 2][j] + height[i + 2][j] + height[i][j - 2] + height[i][j + 2];
            speed[i - 2][j - 2] <+- COURANT_SQUARED / 12.0 * (16.0 * near - far - 60.0 * height[i][j]);
        }
        ∀i ∀j height[i][j] <+- speed[i - 2][j - 2];
    }
}
