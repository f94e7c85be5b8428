// A recurrence stays scalar, so its root branches round the rare cases. The loop after it cannot.
import math;
sp a[20] = {4, 9, 16}, roots[20], last[1];
sp s = 65536.0;
i in [0, 3) s = sqrt(s + a[i + 10]);
last[0] <- s;
i in [0, 20) roots[i] <- sqrt(a[i]);
// expect last = 4
// expect roots = 2 3 4 0*17
// code ltu16 .*0x5f80
// code w:7: this loop is \d+ vector instructions
