// The Fourier transform of an N x N grid. A column of PEs holds it, each a band of whole rows.
import math;
import mesh;
xp param STAGES;
xp const N = 1 << STAGES, HALF = N / 2, ROWS = N / MESH_HEIGHT;
sp re[r=ROWS][c=N], im[r=ROWS][c=N];
sp next_re[ROWS][N], next_im[ROWS][N];
sp cosine[STAGES][HALF], sine[STAGES][HALF];
xp reversed[N];
let r in [0, ROWS);
let j in [0, HALF);

// Pease's form: every stage reads and writes the same places, and only the factors change.
function transform_rows() {
    stage in [0, STAGES) {
        ∀r ∀j {
            sp gap_re = re[r][j] - re[r][j + HALF], gap_im = im[r][j] - im[r][j + HALF];
            next_re[r][2 * j] <- re[r][j] + re[r][j + HALF];
            next_im[r][2 * j] <- im[r][j] + im[r][j + HALF];
            next_re[r][2 * j + 1] <- gap_re * cosine[stage][j] + gap_im * sine[stage][j];
            next_im[r][2 * j + 1] <- gap_im * cosine[stage][j] - gap_re * sine[stage][j];
        }
        re = next_re;
        im = next_im;
    }
    k in [0, N) ∀r {
        next_re[r][k] <- re[r][reversed[k]];
        next_im[r][k] <- im[r][reversed[k]];
    }
}

k in [1, N) reversed[k] <- reversed[k >> 1] >> 1 | (k & 1) * HALF;
stage in [0, STAGES) ∀j cosine[stage][j] <- (sp)(j >> stage << stage) / HALF;
stage in [0, STAGES) ∀j sine[stage][j] <- sinpi(cosine[stage][j]);
stage in [0, STAGES) ∀j cosine[stage][j] <- cospi(cosine[stage][j]);

pass in [0, 2) {
    transform_rows();
    mesh_transpose(MESH_COLUMN, ROWS, next_re, re);
    mesh_transpose(MESH_COLUMN, ROWS, next_im, im);
}
