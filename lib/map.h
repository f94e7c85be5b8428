// The symbol map: where each word of a symbol lies, on which PE.
#pragma once

#include "lib/scalar.h"

#include <glib.h>
#include <stdint.h>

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
} MapEntry;

typedef struct Map {
    uint32_t count;
    MapEntry *entries;
} Map;

// The text of a map file.
GString *map_format(const Map *map);
