// What must hold of any machine's journal, whatever it ran.
#pragma once

#include "runtime/machine/machine.h"

// The slices add up to each PE's tallies, and the critical path accounts for each of its cycles
// once. If `all` is not NULL, the run was in one piece from reset: the path must then be whole, and
// it is appended with the slices, to be compared.
void check_history(const Image *image, Machine *machine, GByteArray *all);
