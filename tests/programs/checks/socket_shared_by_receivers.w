// with check
// loop s
xp socket s;
xp a[8], b[8];
parallel {
    i in [0, 8) a[i] <- s[];
    i in [0, 8) b[i] <- s[];
    i in [0, 16) s[] <- i;
}
// status 5
// says race between parallel branches: socket s is received from at
// says receivers.w:6
// says receivers.w:7
