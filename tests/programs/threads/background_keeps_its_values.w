// What was fixed where the thread started stays as it was, and its arrays live on.
// loop a
// loop b
// loop c
// loop d
// in first = 7
xp socket a, b, c, d;
xp first[1], o[4], rows[2][2];
function serve(xp add, xp starts) {
    xp table[12];
    i in [0, 12) table[i] <- add;
    if (starts) k in [0, ∞) o[0] <- table[a[]] + add;
}
serve(first[0], 1);
serve(100, 0);

function into(xp row[]) { k in [0, ∞) row[0] <- d[]; }
j in [0, 2) {
    xp twice = 2 * j + first[0];
    if (j == 0) { k in [0, ∞) o[1] <- b[] + j + twice; into(rows[j]); }
}

xp from = first[0];
k in [from, ∞) o[2] <- c[] + k;
from = 0;
a[] <- 3; b[] <- 10; c[] <- 10; d[] <- 4;
// expect o = 14 17 17 0
// expect rows = 4 0 0 0
