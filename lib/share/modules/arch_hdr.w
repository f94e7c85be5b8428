// Word addresses of the WSE-3's hardware registers.

xp const CE_TSC_ADDR = 0x7b30;            // the 48-bit cycle counter: three words, low first
xp const CE_PERF_CNTR_CTRL_ADDR = 0x7b34; // setting bit 2 starts the counter
