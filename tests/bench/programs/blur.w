// One tile of a grid that is averaged with its four neighbours, again and again.
xp param T, STEPS;
sp socket east, west, south, north; // named for the way that their data travels
sp cells[r=T][c=T];
sp framed[T + 2][T + 2];
let r in [0, T);
let c in [0, T);
step in [0, STEPS) {
    ∀r ∀c framed[r + 1][c + 1] <- cells[r][c];
    parallel {
        ∀r east[] <- cells[r][T - 1];
        ∀r west[] <- cells[r][0];
        ∀c south[] <- cells[T - 1][c];
        ∀c north[] <- cells[0][c];
        ∀r framed[r + 1][0] <- east[];
        ∀r framed[r + 1][T + 1] <- west[];
        ∀c framed[0][c + 1] <- south[];
        ∀c framed[T + 1][c + 1] <- north[];
    }
    ∀r ∀c cells[r][c] <- cells[r][c] * 0.2;
    ∀r ∀c cells[r][c] <+- framed[r + 1][c] * 0.2;
    ∀r ∀c cells[r][c] <+- framed[r + 1][c + 2] * 0.2;
    ∀r ∀c cells[r][c] <+- framed[r][c + 1] * 0.2;
    ∀r ∀c cells[r][c] <+- framed[r + 2][c + 1] * 0.2;
}
