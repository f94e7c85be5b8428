// Fits pieces of memory into the gaps between what is pinned, in any order.
#pragma once

#include "lib/machine/hardware.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct MemoryPiece {
    uint32_t words;
    bool even;        // it must start at an even address
    uint32_t address; // the result
} MemoryPiece;

// This is bin packing, so the search is cut off after a fraction of a second. It takes dozens of
// pieces that fill several gaps almost to the word to get there.
bool pack_pieces(MemoryPiece *pieces, uint32_t count, const bool taken[MEMORY_WORDS]);
