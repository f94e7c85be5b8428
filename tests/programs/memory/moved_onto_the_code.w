// in at = 24560
// status 5
// says moved_onto_the_code.w:6
// says at address 24560, scratch would lie over the kernel's code
xp at[1], scratch[16], o[1];
scratch.base = at[0];
o[0] = scratch[0];
