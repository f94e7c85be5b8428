// Checked code lies past memory, and this kernel hides nothing else from a move.
// with check
xp a[30] address(0x4304) = {1, 2, 3, 4, 5, 6, 7};
xp view[24], o[1], filler[0x4304];
view.base = a.base + 5;
o[0] = view[1];
// expect o = 7
