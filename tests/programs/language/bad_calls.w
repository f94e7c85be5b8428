xp a[2][3], v;
sp x[2];
xp const TABLE[1] = {1};
function clear(xp row[]) { row[0] = 0; }
function square(xp m[2][2]) {}
function open(xp m[][]) { m[0][0][0] = 1; } // error: this is xp, not an array
function mixed(xp n) { if (n) return; return 1; } // error: 'mixed' must return a value
function racing() { parallel { return; } }  // error: 'return' cannot be inside 'parallel'
clear(a[0], 1);  // error: 'clear' takes 1 argument, not 2
clear(x);        // error: expected xp[], but this is sp[2]
clear(3);        // error: expected xp[], but this is a single value
clear(TABLE);    // error: 'TABLE' is a constant, and cannot be changed
square(a);       // error: expected xp[2][2], but this is xp[2][3]
open(a);
v = clear(a[0]); // error: 'clear' returns no value
v();             // error: 'v' is a variable, not a function
