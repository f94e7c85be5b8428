// Deals wavelets out to rows. The row that has a buffer is often not the one that writes to its
// channel, and may be another thread's or rank's.
#pragma once

#include "runtime/machine/fabric/folding.h"

typedef struct Sorter Sorter;

Sorter *sorter_new(Machine *machine);
void sorter_free(Sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sorter, sorter_free)

// Shards may add at the same time. Then all ranks deliver.
void sorter_add(Sorter *sorter, const Shard *from, uint32_t y, Held wavelet);
void sorter_deliver(Sorter *sorter);

// Hands over a row's wavelets: by column and buffer, and then oldest first.
GArray *sorter_take(Sorter *sorter, uint32_t y);

// How many of these wavelets name the same buffer as the first.
static inline int buffer_run(const Held *wavelets, guint count) {
    guint run = 0;
    while (run < count && same_buffer(wavelets[run].buffer, wavelets->buffer)) run++;
    return (int)run;
}
