// in n = -32769
// status 5
s32 n[1];
xp o[4];
i in [n[0], 0) o[0] += 1;
// says the bound -32769 does not fit in an xp
// says s32_start_faults.w:5
