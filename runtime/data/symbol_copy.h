// Moves a symbol between the PEs and the host's array of `selection->words` words.
#pragma once

#include "runtime/data/memories.h"
#include "runtime/data/selection.h"

// A PE without a kernel reads as zero, and refuses to be written.
bool symbol_read(const Memories *memories, const Selection *selection, uint16_t *words,
                 Diagnostics *diagnostics);
bool symbol_write(const Memories *memories, const Selection *selection, const uint16_t *words,
                  Diagnostics *diagnostics);

// Room for the symbol's words, to be freed with g_free; NULL if the host has not that much.
uint16_t *symbol_buffer(const Selection *selection, Diagnostics *diagnostics);

// The same, holding them.
uint16_t *symbol_fetch(const Memories *memories, const Selection *selection,
                       Diagnostics *diagnostics);
