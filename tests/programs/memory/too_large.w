sp small[10];
sp large[9001]; // error: does not fit in memory
sp other[9000];
large[0] <- other[0];
// says 24576
// says 18002  large (too_large.w:2)
// says 18000  other (too_large.w:3)
