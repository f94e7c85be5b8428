// The round that is left waiting would read the word after `sums`, which is another thread's.
// with check
// loop tx rx
xp socket tx, rx;
xp zero[1], sums[4], next[2], view[1], under[1];
view.base = under.base + zero[0];
k in [0, ∞) sums[k] <+- rx[];
j in [0, 4) tx[] <- j + 1;
view[0] = 1;
parallel {
    next[zero[0]] = 5;
    next[1] = 6;
}
// expect sums = 1 2 3 4
