// with check
// status 5
// says race between parallel branches: word 3 of whole
sp whole[n=4];
u16 halves[n=8] address(&whole);
parallel {
    whole[1] = 1.0;
    halves[3] = 2;
}
