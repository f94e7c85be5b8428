// Where each PE's part of a symbol, its tile, lies in one array of the host's.
#pragma once

#include "lib/formats/image.h"
#include "runtime/data/selection.h"

typedef struct Area {
    uint64_t x, y, width, height;
} Area;

static inline bool area_holds(Area area, uint32_t x, uint32_t y) {
    return x - area.x < area.width && y - area.y < area.height;
}

// Its words are cut into rows of `row_words`, which lie the tiling's `row_step` apart.
typedef struct Tile {
    uint16_t x, y, address;
    bool is_hole; // it only fills a gap in a grid
    uint32_t words, row_words;
    size_t first;       // in the array
    size_t in_order;    // of a symbol: its first word in the map's order
    const Shape *shape; // of its values; a struct's last axis is over its words
} Tile;

typedef struct Tiling {
    Arena *arena;
    const char *name;
    ScalarType type;
    const Record *record; // if its elements are structs; else NULL
    GArray *tiles;        // by row, then column
    Shape shape;          // of the array
    size_t words, row_step;
} Tiling;

// With no tiles. After adding some, in order, arrange them as a grid or a field.
Tiling *tiling_new(const char *name, ScalarType type, const Record *record);
// In the map's order, which the selection must have.
Tiling *tiling_of_symbol(const Image *image, const Selection *selection);
void tiling_free(Tiling *tiling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tiling, tiling_free)

static inline Tile *tiling_tile(const Tiling *tiling, size_t index) {
    return &g_array_index(tiling->tiles, Tile, index);
}

// The place in the array of one of a tile's words.
static inline size_t tile_word(const Tiling *tiling, const Tile *tile, uint32_t word) {
    if (word < tile->row_words) return tile->first + word;
    return tile->first + word / tile->row_words * tiling->row_step + word % tile->row_words;
}

// Drops the other tiles. What is left has yet to be arranged.
void tiling_crop(Tiling *tiling, Area area);

// As (y, x, the tile's axes), without a y or an x of one PE. The tiles must be of one shape.
bool arrange_as_grid(Tiling *tiling, Diagnostics *diagnostics);

// As one field: tiles of (r, c, ...) make (y * r, x * c, ...), and a tile of one axis is one row.
// They must fill a rectangle, and line up.
bool arrange_as_field(Tiling *tiling, Diagnostics *diagnostics);

// The symbol arranged as a field, or NULL.
Tiling *field_of_symbol(const Image *image, const Selection *selection, Diagnostics *diagnostics);

// Copies between an array in the map's order and a field of the same symbol.
void field_gather(const Tiling *field, const uint16_t *in_order, uint16_t *whole);
void field_scatter(const Tiling *field, const uint16_t *whole, uint16_t *in_order);

// The struct that a symbol's elements are, or NULL.
const Record *symbol_record(const Image *image, const Selection *selection);

// As a Tile has it.
Shape shape_of_type(const DataType *type);
