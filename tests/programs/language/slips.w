xp a[4], o[1];
sp x[2];
xp param LAST = 3;
if (0 < a[0] < 3) o[0] = 1;     // warning: compares the result of a comparison
if (a[0] & 1 == 0) o[0] = 2;    // warning: the '==' is done before the '&'
x[0] = 4 / 3 * 3.14;            // warning: drops the fraction
if (o[0] > 5) a[-1] = 0;        // warning: subscript -1 is before the start
i in [LAST, -1) a[i] = 1;       // warning: loops only count upwards
function main() { o[0] = 9; }   // warning: 'main' is never called

function clear(xp row[8]) { row[0] = 0; }
clear(a);                       // warning: this xp[4] is shorter than the parameter's xp[8]

// None of these is a slip.
if (a[0] < 1 & a[1] < 1) a[2] = 1;
if ((a[0] < 1) < a[1] && a[2] & (a[0] == 0)) a[3] = 7 / 2;
x[1] = 4 / 2 + LAST / 2;
i in [LAST, 2) a[i] = 1;
// expect a = 0 0 1 3
// expect x = 3.14 3
