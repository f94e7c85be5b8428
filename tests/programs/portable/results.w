// with portable
// loop tx rx
import math;
sp socket tx, rx;
sp x[4] = {1, 2, 3, 4}, y[4];
xp v[4] = {1, 2, 3, 4};
u16 u[1];
s32 wide[1];
ep short[1];
struct { xp tag; sp value; } padded[2];     // warning: the padding that the host sees
struct { sp value; xp tag, spare; } packed[2];

function bump() -> xp { v[3] += 1; return v[3]; }
function never_called(sp a) -> sp { return a / 3.0; }

y[0] = x[0] / x[1];                         // warning: float division
y[0] = x[0] / 3.0;                          // warning: float division
y[0] = x[0] / 4.0 * (1.0 / 3.0);

y[1] = x[0] - x[1] * x[2];                  // warning: may fuse them
y[1] <+- x[1] * x[2] + x[0];                // warning: may fuse them
y[1] <+- x[1] * x[2];
y[1] = x[0] + 0.5 * x[2];
y[1] = ∑ k in [0, 4) x[k] * x[k];

v[0] = x[0];                                // warning: becomes the nearest integer
v[0] = (xp)x[0];                            // warning: becomes the nearest integer
v[0] = (xp)floor(x[0]);
short[0] = x[0];                            // warning: the nearest ep
y[2] = v[1];

y[2] = v[1] * x[1];                         // warning: this xp is converted to sp
y[2] = (sp)v[1] * x[1];
v[0] = v[1] < u[0];                         // warning: this xp is converted to u16
v[0] = v[1] + u[0];
v[0] = v[1] < 40000;                        // warning: this xp is converted to s32
wide[0] = v[1] * v[2];                      // warning: wraps at 16 bits
wide[0] = (s32)v[1] * (s32)v[2];

v[0] = v[1] % 3;                            // warning: a negative number
i in [0, 4) v[(i - 1) % 4 & 3] = 1;         // warning: a negative number
i in [0, 4) v[(i + 4 - 1) % 4] = u[0] % 3;
v[0] = v[1] << 16;                          // warning: a shift past the width
v[0] = v[1] << 15;

i in [0, 2) tx[] <- x[i];
y[3] = rx[] - rx[];                         // warning: from left to right
v[0] = v[1] ? bump() : 0;                   // warning: only the arm that it chooses
iterator moving = k in [0, 2) x[k + v[1]];  // warning: when an iterator evaluates
k in [0, ∞) y[0] <+- rx[];                  // warning: goes on past this endless loop
