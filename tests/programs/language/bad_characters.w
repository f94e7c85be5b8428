xp a = 1 − 2;  // error: a typographic minus (U+2212)
sp b = 1.0f;   // error: '1.0f' is not a number
xp c = "text"; // error: no strings or characters
xp d = $link;  // error: link() symbol
xp e = 1 @ 2;  // error: stray '@'
#define N 4    // error: no preprocessor
