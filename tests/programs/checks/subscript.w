// with check
xp grid[3][4], at[1] = {4};
function set(xp row[], xp k) { row[k] <- 1; }
set(grid[1], 3);
set(grid[1], at[0]);
// status 5
// says subscript.w:3
// says subscript 4 of row is out of bounds: its range is [0, 4)
