xp store[200], from[64], to[64], shift[2] = {64, 1};
// in store = 1*200
t in [0, 2) {
    from.base = store.base;
    to.base = store.base + shift[t];
    i in [0, 64) to[i] <- (from[i] + 1) & 3;
}
// The second time the two overlap, and each round reads what the last one wrote.
// expect store = 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2*63 1*72
// code tested for overlap
// code is moved by .base
