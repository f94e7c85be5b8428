// A PE of which nothing is left but a buffer: one endless relay into a FIFO, and one out of it.
// Stamps alone then order the two, so each can move as many elements as it has.
#pragma once

#include "runtime/machine/state/pe.h"

bool pe_only_buffers(const Pe *pe);

// Moves all that it can before `end`, and books the rest.
void pe_buffer(Pe *pe, Time end);
