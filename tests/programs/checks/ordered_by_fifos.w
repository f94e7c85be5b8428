// with check
xp room[2], key[1], slot[1], a[8], b[2], total[1], out[3];
xp fifo q = {.mem=room};
xp fifo lock = {.mem=key};
xp fifo turn = {.mem=slot};
parallel {
    i in [0, 8) { a[i] <- i; q[] <- i; }
    i in [0, 8) out[0] <+- a[q[]];
}
lock[] <- 0;
parallel {
    i in [0, 3) { xp token = lock[]; total[0] <+- 1; lock[] <- token; }
    i in [0, 3) { xp token = lock[]; total[0] <+- 10; lock[] <- token; }
}
out[1] <- total[0];
// The third push has to wait for the second pop, which follows the read.
parallel {
    { b[0] <- 4; turn[] <- 0; turn[] <- 0; turn[] <- 0; b[0] <- 9; }
    { xp first = turn[]; out[2] <- b[0] + first; i in [0, 2) b[1] <- turn[]; }
}
// expect out = 28 33 4
