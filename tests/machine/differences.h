// Where the product's run and the reference's differ.
#pragma once

#include "runtime/machine/machine.h"
#include "tests/machine/reference/reference.h"

// Runs the reference on to where the product stopped with `outcome`. Appends a line for each of the
// first differences in the ending, the memory and the mapped registers.
void find_differences(const Image *image, Reference *reference, Machine *machine, Outcome outcome,
                      GString *out);
