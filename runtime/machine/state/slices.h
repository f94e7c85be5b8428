// Counting cycles into the slices of history.h.
#pragma once

#include "runtime/machine/history.h"

Slices *slices_new(const Layout *layout, uint64_t origin);

static inline size_t slices_cell(const Slices *slices, uint32_t x, uint32_t y) {
    return (size_t)slices->cell_of[y - slices->layout->top] * slices->columns +
           slices->cell_of[x - slices->layout->left];
}

static inline uint64_t slice_of(const Slices *slices, uint64_t cycle) {
    return (cycle - slices->origin) >> slices->shift;
}

// Makes room for the cycles from `from` to `until`, and returns the counts of one kind.
uint64_t *slices_open(Slices *slices, int kind, uint64_t from, uint64_t until);

// Counts each of those cycles `weight` times, which may be negative.
static inline void slices_spread(const Slices *slices, uint64_t *counts, size_t cell, uint64_t from,
                                 uint64_t until, int64_t weight) {
    size_t cells = (size_t)slices->columns * slices->rows;
    for (uint64_t slice = slice_of(slices, from); from < until; slice++) {
        uint64_t end = MIN(until, slices->origin + ((slice + 1) << slices->shift));
        counts[slice * cells + cell] += (end - from) * weight;
        from = end;
    }
}

// Does both, for one PE. Cycles before the origin are left out.
void slices_count(Slices *slices, int kind, uint32_t x, uint32_t y, uint64_t from, uint64_t until,
                  int64_t weight);

// Adds the counts for the rows of PEs from `top` to `bottom`. The second then clears them.
void slices_add(Slices *total, const Slices *part, uint32_t top, uint32_t bottom);
void slices_move(Slices *total, Slices *part, uint32_t top, uint32_t bottom);
