// with check
sp grid[40][50];
iterator column = r in [0, 40) grid[r][7];
parallel {
    r in [0, 40) column[] <- 1.0;
    c in [0, 50) grid[39][c] <- 2.0;
}
// status 5
// says word 3914 of grid is written
