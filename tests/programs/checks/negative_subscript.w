// with check
xp a[4], out[1];
i in [0, 4) out[0] <+- a[2 - i];
// status 5
// says subscript -1 of a
