// with check
xp a[8], out[2];
iterator next = i in [0, 8) a[i];
parallel {
    out[0] <- next[];
    reset next;
}
// status 5
// says the position of next
