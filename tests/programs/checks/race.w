// with check
xp v[1000];
parallel {
    i in [0, 600) v[i] <- 1;
    i in [599, 1000) v[i] <- 2;
}
// status 5
// says race between parallel branches: word 599 of v
// says race.w:4
// says race.w:5
