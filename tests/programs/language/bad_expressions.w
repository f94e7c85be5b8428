struct pair { xp first, second; } p;
xp a[2], v;
sp x;
wv w;
xp const C = 1;
v = x & 1;            // error: '&' needs integers, and this is sp
v = a[x];             // error: a subscript must be an integer
v = a;                // error: this is a whole xp[2]
v = v[0];             // error: this is xp, not an array
v = p.frist;          // error: struct pair has no member 'frist'
a = 1;                // error: cannot assign a single value to a whole xp[2]
a = p;                // error: cannot assign struct pair to xp[2]
x = bitcast(sp, v);   // error: cannot bitcast xp to sp
v = w;                // error: cannot convert wv to xp
v = 2.5:xp;           // error: a float literal cannot have the type xp
C = 2;                // error: 'C' is a constant, and cannot be changed
i in [0, 2) i = 1;    // error: 'i' is a loop index, and cannot be changed
i in [0, 40000) {}    // error: cannot reach 40000
v = min(1);           // error: 'min' takes 2 arguments, not 1
x = ∑ x * x;          // error: this sum has no loop to run over
v = 1 << -1;          // error: the shift count is negative
a[0];                 // error: this statement does nothing
return 1;             // error: 'return' cannot be outside a function
