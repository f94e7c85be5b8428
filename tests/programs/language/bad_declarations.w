xp v;
xp param UNSET;                    // error: the parameter 'UNSET' has no value
xp a[UNSET];
xp b[v];                           // error: a dimension must be known at compile time
xp c[-1];                          // error: a dimension must be from 0 to 65535, not -1
xp d[];                            // error: only a function's parameter may leave one open
xp e[1 / 0];                       // error: division by zero in a constant expression
sp f[20000];                       // error: 'f' needs 40000 words, but a PE's memory is 24576
sp g[2] address(0x101);            // error: its address must be even
xp h[2] address(0x5fff);           // error: neither memory nor registers
xp i[2] bank(8);                   // error: a bank must be from 0 to 7
xp j[2] align(4);                  // error: unknown clause 'align'
xp k[2] = {1, 2, 3};               // error: too many values for xp[2]
xp const L;                        // error: the constant 'L' needs a value
xp const M = v;                    // error: a 'const' must be known at compile time
wv n = {1, 2, 3};                  // error: a wv is two halves
struct twice { xp m; sp m; };      // error: there is already a member 'm'
union twice o;                     // error: 'twice' is a struct, not a union
xp param P[2];                     // error: a parameter takes no dimensions
