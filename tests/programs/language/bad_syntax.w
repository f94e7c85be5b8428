xp v = 3;
while (v != 0) v = v - 1;           // error: invalid syntax in statement
for (i = 0; i < 3; i++) { v = 1; }  // error: Tungsten has no 'for'
if (v<-1) { v = 2; }                // error: expected ')', found '<-'
v *= 2;                             // error: Tungsten has no '*='
i in [0, 4] v = 1;                  // error: a range ends with ')'
v = (1 + 2;                         // error: expected ')', found ';'
v = 1 + ;                           // error: expected an expression, found ';'
const xp N = 3;                     // error: expected a statement, found 'const'
forever dispatch(v) { wavelet(xp w) {} } // error: handlers with arguments are not supported
import nowhere;                     // error: cannot find the module nowhere.w
v = 1                               // error: expected ';'
v = 2;
