// The symbol map: where each word of a symbol lies, on which PE.
#pragma once

#include "lib/base/diagnostics.h"
#include "lib/machine/scalar.h"

#define WORD_DIMENSION "_word"

typedef struct MapDimension {
    const char *name;
    uint32_t extent;
    int32_t address_step, x_step, y_step;
} MapDimension;

// One line of the map. A region's name ends in '.', and its line has no words.
typedef struct MapEntry {
    const char *name;
    ScalarType type;
    uint32_t address, x, y;
    int rank;
    MapDimension *dimensions; // outermost first; `_word` is last where an element has several

    // The names of the dimensions of extent 1 that replication put around it. The text omits them.
    int singleton_count;
    const char **singletons;
} MapEntry;

typedef struct Map {
    uint32_t count;
    MapEntry *entries;
} Map;

static inline bool map_entry_is_region(const MapEntry *entry) {
    return g_str_has_suffix(entry->name, ".");
}

// The product of its extents, or UINT64_MAX if that is too large to count. 0 for a region.
uint64_t map_entry_words(const MapEntry *entry);

// The innermost dimensions make one unbroken run of words on a PE. Returns how many lie outside it.
int map_entry_outer_rank(const MapEntry *entry);

// Whether every word exists, on a PE of a mesh of this size.
bool map_entry_fits(const MapEntry *entry, uint32_t width, uint32_t height);

// The text of a map file.
GString *map_format(const Map *map);

// Refuses a map file that differs, in more than white space, from the map of `image_path`.
bool map_matches(const Map *map, const Source *text, const char *image_path,
                 Diagnostics *diagnostics);
