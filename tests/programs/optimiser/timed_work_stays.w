import arch_hdr;
u16 clock[3] address(CE_TSC_ADDR);
xp a[2], out[2];
u16 took[3];
xp x = a[0], y = a[1];
out[0] = x * y;
i in [0, 3) {
    u16 started = clock[0];
    out[1] += x * y;
    took[i] = clock[0] - started;
}
// in a = 3 4
// expect out = 12 36
// code 2 imul16
// code \[clock\].*\n(?:.*\n)*?.*imul16.*\n(?:.*\n)*?.*\[clock\]
