// with portable
// loop tx rx
socket tx, rx;
typedef xp count;
struct pair { xp a, b; };
xp v[4], w[4], view[2];
sp x[4], grid[2][4], t[1];
xp const table[2] = {1, 2};                 // warning: a 'const' array
struct pair named = {.b = 1};               // warning: a member named
xp trailing[2] = {1, 2, };                  // warning: a comma at the end
xp computed[1] = {v[0]};                    // warning: a run-time value in a list

function early(xp n) {
    if (n > 0) return;                      // warning: a 'return' with no value
    v[0] = n;
}

v[0] -= 1;                                  // warning: '-='
v[1] = ~v[1];                               // warning: '~'
v[2] = (count)v[1];                         // warning: a cast to a typedef
w = v;                                      // warning: a whole array being assigned
view.base = v.base;
view.base += 2;                             // warning: adding into a '.base'
sp:tx[] <- 1;                               // warning: a prefix other than 'wv:'
rx[];                                       // warning: a read whose value is dropped
t[0] = 2.0 * (∑ k in [0, 4) x[k] * x[k]);   // warning: a sum as part of a larger expression
t[0] <+- ∑ k in [0, 4) x[k] * x[k];         // warning: a sum that is added into something
t[0] = ∑ k in [0, 4) x[k];                  // warning: anything but products of two sp
r in [0, 2) c in [0, 4) t[0] = ∑ grid[r][c] * x[c]; // warning: more than one loop
[[math.fast(on)]] v[0] = 1;                 // warning: 'math.fast' as an attribute
parallel {
    parallel { v[0] = 1; v[1] = 1; }        // warning: one 'parallel' inside another
    v[2] = 1;
}
parallel { {} {} {} {} {} {} {} {} {} }     // warning: more than 8 branches
parallel { {} {} {} {} {} {} {} {} }
