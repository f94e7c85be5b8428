// Two threads that are in one function at once each have their own iterator and stream.
// loop first_out first_in
// loop second_out second_in
xp socket first_out, first_in, second_out, second_in;
xp a[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, b[12] = {0}, o[2][24];
i in [0, 12) b[i] = -a[i];

inline function send(xp values[], xp which) {
    iterator walk = ∀round in [0, ∞) ∀i in [0, 12) values[i];
    stream source;
    u64 descriptor = walk;
    source = descriptor;
    i in [0, 24) {
        xp v = walk[] + (xp)source[];
        if (which) second_out[] <- v; else first_out[] <- v;
    }
}

parallel {
    send(a, 0);
    send(b, 1);
    i in [0, 24) { o[0][i] <- first_in[]; o[1][i] <- second_in[]; }
}
// expect o = 2 4 6 8 10 12 14 16 18 20 22 24 2 4 6 8 10 12 14 16 18 20 22 24 -2 -4 -6 -8 -10 -12 -14 -16 -18 -20 -22 -24 -2 -4 -6 -8 -10 -12 -14 -16 -18 -20 -22 -24
