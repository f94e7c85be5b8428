// A local's list is applied each time control reaches it, and its tail is zeros.
xp out[4];
pass in [0, 2) {
    xp few[3] = {5, pass};
    xp many[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    xp const table[3] = {10, 20, 30};
    out[0] <+- few[0] + few[1] + few[2];
    i in [0, 40) out[1] <+- many[i];
    out[2] <+- table[pass + 1];
    i in [0, 40) many[i] = 100;
    i in [0, 3) few[i] = 100;
}
xp pinned address(0x200) = 9;
out[3] = pinned;
// expect out = 11 110 50 9
// expect pinned = 9
