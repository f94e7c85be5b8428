xp n[1] = {9999}, out[3];
{ xp first[10000]; first[n[0]] <- 1; out[0] <- first[9999]; }
{
    xp second[10000];
    second[n[0]] <- 2;
    { xp third[10000]; third[n[0]] <- 3; out[2] <- third[9999]; }
    out[1] <- second[9999];
}
// expect out = 1 2 3
