// set rx=1
// set tx=2
socket rx [[dir=in]], tx [[dir=out]];
socket unbound;              // error: the socket 'unbound' has no color
xp v, a[4];
unbound[] <- 1;
rx[] <- 1;                   // error: 'rx' can only be read
v = rx;                      // error: 'rx' is a socket, not a value
tx[] <- rx[] + rx[];         // error: nothing here gives these wavelets a type
tx[] <+- 1;                  // error: cannot add into 'tx'
tx[][] <+- 1;                // error: expected a socket, FIFO, iterator or stream
a[] <+- 1;                   // error: 'a' is a variable, not a socket
v = control(1);              // error: control() can only be sent on a socket
tx.flop;                     // error: a socket has no '.flop'
reset a;                     // error: 'a' is a variable, not an iterator
xp fifo q = {.memory=a};     // error: a FIFO has no field 'memory'
sp fifo r = {.mem=a};        // error: a whole array that can hold sp values
filter f[range] = {.socket=rx, .limit=1, .maxpass=0}; // error: only '[counter]' filters are supported
iterator squares = i in [0, 2) a[i * i];              // error: must be affine
iterator stuck = i in [0, 2) j in [0, ∞) a[i];        // error: only an iterator's first loop may be endless
forever dispatch(rx) { timer() {} }                   // error: 'timer' handlers are not supported
parallel { xp inner; }       // error: a declaration cannot be a branch
[[dot.id(4)]] {}             // error: 'dot.id' must be from 0 to 3
{ [[teardown(on)]] {} }      // error: the teardown block belongs at file level
