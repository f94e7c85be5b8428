// A PE of which nothing is left but a buffer: one endless relay into a FIFO, and one out of it.
// Stamps alone then order the two, so each can move as many elements as it has.
#pragma once

#include "runtime/machine/state/pe.h"

bool pe_only_buffers(const Pe *pe, Time now);

// Moves an element of one relay at `now`, and then more before `end`.
void buffer_elements(Pe *pe, int slot, Time now, Time end);
