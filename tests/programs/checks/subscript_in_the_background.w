// with check
// loop s
xp socket s;
xp a[4], after[4];
i in [0, ∞) a[i] <- s[];
i in [0, 5) s[] <- i;
// status 5
// says subscript 4 of a
