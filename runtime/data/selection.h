// A symbol of the map, and where each of its words lies in the host's flat array of them.
#pragma once

#include "lib/base/arena.h"
#include "lib/formats/map.h"
#include "lib/formats/npy.h"

// One line of the map. Lines that share a name follow one another in the array.
typedef struct SelectedLine {
    const MapEntry *entry;
    size_t first;    // its first word in the array
    size_t *strides; // in the array, for each of the entry's dimensions
    int *order;      // of those dimensions, fastest first; -1 for one that the map leaves out
    int ordered;     // how many that lists; an extent of 1 may be left out
} SelectedLine;

typedef struct Selection {
    Arena *arena;
    const char *name;
    ScalarType type; // u16 if it is mixed
    bool mixed;      // its lines differ in type
    bool reordered;  // the user gave the order
    size_t words;
    size_t line_count;
    SelectedLine *lines;
} Selection;

// The kernel's own name for a symbol of the map.
const char *without_regions(const char *name);

// `order` names the dimensions from slowest to fastest; NULL is the map's order.
Selection *selection_new(const Map *map, const char *name, const char *order,
                         Diagnostics *diagnostics);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

static inline size_t selection_values(const Selection *selection) {
    return selection->words / scalar_info[selection->type].words;
}

// Its dimensions in the order chosen, without `_word`; flat when several lines share the name.
Shape selection_shape(const Selection *selection);

// Adds to an error a note of the symbol's type and dimensions.
void selection_describe(const Selection *selection, Diagnostics *diagnostics);

// Refuses mixed types, and an order that parts the words of a value, on behalf of `user`.
bool selection_has_values(const Selection *selection, const char *user, Diagnostics *diagnostics);
