// The first pop follows only the first push, however far ahead the other branch has run.
// with check
xp room[4], a[1], out[2];
xp fifo q = {.mem=room};
parallel {
    { q[] <- 1; a[0] <- 5; q[] <- 2; }
    { out[0] <- q[]; out[1] <- a[0]; }
}
// status 5
// says word 0 of a
