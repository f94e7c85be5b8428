union bits { sp real; xp half[2]; };
sp x[1] = {1.5}, out[1];
{
    union bits u;
    u.real <- x[0];
    u.half[1] <- u.half[1] + 128;
    out[0] <- u.real;
}
// expect out = 3
// code merge32
// code 0 ^local
