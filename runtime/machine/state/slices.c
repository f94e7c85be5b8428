#include "runtime/machine/state/slices.h"

#include "lib/base/headroom.h"

enum { MOST_CELLS = 20000, MOST_SLICES = 128, MOST_COUNTS = MOST_CELLS * MOST_SLICES / 2 };

static size_t cell_count(const Slices *slices) { return (size_t)slices->columns * slices->rows; }

Slices *slices_new(const Layout *layout, uint64_t origin) {
    uint32_t width = layout->width - layout->left, height = layout->height - layout->top;
    Slices *slices = g_new(Slices, 1);
    *slices = (Slices){layout, .origin = origin, .room = MOST_SLICES, .first = MOST_SLICES};
    do {
        slices->side++;
        slices->columns = (width + slices->side - 1) / slices->side;
        slices->rows = (height + slices->side - 1) / slices->side;
    } while (cell_count(slices) > MOST_CELLS);
    if (cell_count(slices) * slices->room > MOST_COUNTS) slices->room /= 2;
    slices->cell_of = g_new(uint32_t, MAX(width, height));
    for (uint32_t i = 0; i < MAX(width, height); i++) slices->cell_of[i] = i / slices->side;
    return slices;
}

void slices_free(Slices *slices) {
    if (!slices) return;
    for (int kind = 0; kind < SLICED_KINDS; kind++) g_free(slices->counts[kind]);
    g_free(slices->cell_of);
    g_free(slices);
}

// Joins each 1 << `more` slices into one.
static void lengthen(Slices *slices, uint32_t more) {
    size_t cells = cell_count(slices);
    for (int kind = 0; kind < SLICED_KINDS; kind++) {
        uint64_t *counts = slices->counts[kind];
        for (uint64_t slice = MAX(slices->first, 1); counts && slice < slices->end; slice++) {
            uint64_t *from = counts + slice * cells, *to = counts + (slice >> more) * cells;
            for (size_t cell = 0; cell < cells; cell++)
                if (from[cell]) to[cell] += from[cell], from[cell] = 0;
        }
    }
    if (slices->end) {
        slices->first = (uint64_t)slices->first >> more;
        slices->end = ((slices->end - 1ULL) >> more) + 1;
    }
    slices->shift += more;
}

uint64_t *slices_open(Slices *slices, int kind, uint64_t from, uint64_t until) {
    uint64_t outgrown = slice_of(slices, until - 1) / slices->room;
    if (outgrown) lengthen(slices, g_bit_storage(outgrown));
    slices->first = MIN(slices->first, slice_of(slices, from));
    slices->end = MAX(slices->end, slice_of(slices, until - 1) + 1);
    if (!slices->counts[kind])
        slices->counts[kind] = LARGE_NEW(uint64_t, cell_count(slices) * slices->room);
    return slices->counts[kind];
}

void slices_count(Slices *slices, int kind, uint32_t x, uint32_t y, uint64_t from, uint64_t until,
                  int64_t weight) {
    from = MAX(from, slices->origin);
    if (from >= until) return;
    uint64_t *counts = slices_open(slices, kind, from, until);
    slices_spread(slices, counts, slices_cell(slices, x, y), from, until, weight);
}

// The cells of a slice that hold some rows of PEs.
typedef struct Band {
    size_t first, count;
} Band;

static Band band_of(const Slices *slices, uint32_t top, uint32_t bottom) {
    if (top >= bottom) return (Band){0};
    size_t first = slices_cell(slices, slices->layout->left, top);
    return (Band){first, slices_cell(slices, slices->layout->width - 1, bottom - 1) + 1 - first};
}

void slices_add(Slices *total, const Slices *part, uint32_t top, uint32_t bottom) {
    if (part->shift > total->shift) lengthen(total, part->shift - total->shift);
    size_t cells = cell_count(part);
    Band band = band_of(part, top, bottom);
    for (int kind = 0; kind < SLICED_KINDS; kind++) {
        for (uint64_t slice = part->first; part->counts[kind] && slice < part->end; slice++) {
            uint64_t cycle = part->origin + (slice << part->shift);
            uint64_t *to = slices_open(total, kind, cycle, cycle + 1);
            to += slice_of(total, cycle) * cells + band.first;
            const uint64_t *from = part->counts[kind] + slice * cells + band.first;
            for (size_t cell = 0; cell < band.count; cell++)
                if (from[cell]) to[cell] += from[cell];
        }
    }
}

void slices_move(Slices *total, Slices *part, uint32_t top, uint32_t bottom) {
    slices_add(total, part, top, bottom);
    Band band = band_of(part, top, bottom);
    for (int kind = 0; kind < SLICED_KINDS; kind++)
        for (size_t slice = part->first; part->counts[kind] && slice < part->end; slice++)
            memset(part->counts[kind] + slice * cell_count(part) + band.first, 0,
                   band.count * sizeof(uint64_t));
    part->first = part->room;
    part->end = 0;
}
