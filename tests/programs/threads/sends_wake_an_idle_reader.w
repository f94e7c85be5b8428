// A reader that has had nothing for a while still gets what its own PE then sends it.
// loop first_out first_in
// loop second_out second_in
// expect last = 3
xp socket first_out, first_in, second_out, second_in;
xp last[n=1];
parallel {
    i in [0, 2) first_out[] <- i;
    forever { i in [0, 9) second_out[] <- first_in[] + i; }
    k in [0, ∞) last[0] <- 1 + second_in[];
}
