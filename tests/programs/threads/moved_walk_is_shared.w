// An iterator that is reset after its array has moved walks the words that another branch writes.
// loop s0
// loop s1
xp socket s0, s1;
xp view[2], data[2], o[2];
iterator it = ∀i in [0, 2) view[i];
view.base = data.base;
reset it;
parallel {
    k in [0, 2) s1[] <- s0[] + it[];
    k in [0, 2) { data[k] = k + 1; s0[] <- 10; o[k] = s1[]; }
}
// expect o = 11 12
