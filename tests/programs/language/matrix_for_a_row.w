// says declare a flat view, as in 'sp flat[N] address(&a);'
function clear(sp values[]) { values[0] = 0; }
sp grid[2][3];
clear(grid);    // error: expected sp[], but this is sp[2][3]
