// A loop that polls through a moved array excuses the array under it, and no other.
// with check
// status 5
// says race
// says word 0 of o
xp flag[1], view[1], o[1];
view.base = flag.base;
parallel {
    while (view[0] == 0) {}
    flag[0] = 1;
}
parallel {
    o[0] = 1;
    o[0] = 2;
}
