xp store[3], v[n=40], total[n=1], shared[n=1];
xp fifo q = {.mem=store};
parallel {
    { shared[0] <- 1; i in [0, 40) { v[i] <- i; q[] <- i; } shared[0] <- 2; }
    { i in [0, 40) { xp k = q[]; total[0] <+- v[k]; } total[0] <+- shared[0]; }
}
