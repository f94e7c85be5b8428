// with check
// loop there back
xp socket there, back;
xp out[2];
i in [0, ∞) out[0] <- back[];
there[] <- 1;
out[1] <- back[];
// status 5
// says race between threads: socket back is received from at
