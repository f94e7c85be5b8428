// with check
xp out[1];
i in [0, 2) {
    xp v;
    if (i == 0) v = 1;
    out[0] <+- v;
}
// status 5
// says unwritten.w:6
// says v is read before it is written
