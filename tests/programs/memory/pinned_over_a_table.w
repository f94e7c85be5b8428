xp const table[4] address(0x100) = {1, 2, 3, 4};
function scribble() {
    xp scratch[2] address(0x0ff) = {0, 7}; // error: shares words with the constant table 'table'
}
scribble();
