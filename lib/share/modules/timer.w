// The PE's cycle counter.

import arch_hdr;

// Sets the counter running. Call it once, before the first reading.
function timer_start() {
    u16 control[1] address(CE_PERF_CNTR_CTRL_ADDR);
    control[0] = control[0] | 4;
}

// The low 32 bits of the count. The difference of two readings is right even if they wrap.
inline function timer_read() -> u32 {
    u16 counter[3] address(CE_TSC_ADDR);
    u32 low = (u32)counter[0]; // this read latches the other words
    return low | ((u32)counter[1] << 16);
}

// All 48 bits, low word first.
inline function timer_stamp(u16 stamp[3]) {
    u16 counter[3] address(CE_TSC_ADDR);
    stamp[0] = counter[0];
    stamp[1] = counter[1];
    stamp[2] = counter[2];
}
