xp total[1];
totl[0] = 1;                     // error: unknown name 'totl'
sp total;                        // error: 'total' is already declared
int whole;                       // error: unknown type 'int'
struct absent s;                 // error: unknown struct 'absent'
later();                         // error: unknown function 'later'
function later() { later(); }    // error: recursion is not supported
function one() -> xp { return 1; }
if (one() > 0) {}                // error: function calls are not supported in expression site [if.cond]
while (one() < 0) {}             // error: function calls are not supported in expression site [while.cond]
∀k {}                            // error: unknown range 'k'
∀one {}                          // error: 'one' is a function, not a range
let r in [0, 2);
xp outside = r;                  // error: 'r' is a range, not a value
{ xp inner; }
inner = 1;                       // error: unknown name 'inner'
{ function nested() {} }         // error: a function belongs at file level
