// A view may be longer than what it is used for, and may lie on a local array or across two.
xp o[3], first[600], second[600], view[100];
i in [0, 600) first[i] <- first[i] + second[i] + 1;
view.base = first.base + 599;
view[1] = 5;
o[0] = second[0];
{
    xp local[20];
    view.base = local.base + 18;
    view[1] = 6;
    o[1] = local[19];
}
i in [0, 3) { view.base += 1; view[0] = i; }
o[2] = view[0];
// expect o = 5 6 2
