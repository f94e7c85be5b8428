// set rx=1
socket rx;
xp v, a[4];
filter f[counter] = {.socket=rx, .limit=1, .maxpass=0, .tick=cycle}; // error: only '.tick = wavelet'
filter g[counter] = {.socket=rx, .limit=1, .maxpass=0, .state=9};    // error: only the states 0
filter h[counter] = {.socket=v, .limit=1, .maxpass=0};               // error: 'v' is a variable, not a socket
filter k[counter] = {.socket=rx, .limit=1};                          // error: needs '= {.maxpass = ...}'
filter m[counter] = {.socket=rx, .limit=1, .maxpass=0};
filter n[counter] = {.socket=rx, .limit=2, .maxpass=0};              // error: 'rx' already has the filter 'm'
xp fifo q = {a};                                                     // error: name the field: '.mem = ...'
xp fifo r = {.mem=a, .mem=a};                                        // error: '.mem' is given twice
u64 socket wide;                                                     // error: a socket cannot carry a u64
