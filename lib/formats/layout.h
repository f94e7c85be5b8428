// What Paint leaves on each PE. Columns that are painted alike share a class, and so do rows, so a
// layout's size follows its description and not its area.
#pragma once

#include "lib/machine/hardware.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_MESH_SIDE = 4096, NO_KERNEL = -1 };

typedef enum PopMode { POP_NEVER, POP_ALWAYS, POP_ON_ADVANCE, POP_ON_ADVANCE_OR_NOP } PopMode;

// With inputs but no outputs, wavelets are discarded. With no input, they wait.
typedef struct Rule {
    uint8_t inputs, outputs; // sets of 1 << Port
    bool swap;               // takes the partner color's wavelets
} Rule;

typedef struct Route {
    Rule rules[SWITCH_POSITIONS];
    uint8_t positions; // 0 when the color is not painted
    uint8_t start;
    uint8_t pop; // a PopMode
    bool ring;
} Route;

typedef struct TileType {
    int32_t kernel;          // index into the image's kernels, or NO_KERNEL
    uint32_t message_colors; // the set that carries messages, by their headers
    Route routes[COLOR_COUNT];
} TileType;

typedef struct Layout {
    uint32_t left, top;     // the fabric is the box from here...
    uint32_t width, height; // ...to (width - 1, height - 1)
    uint32_t column_classes, row_classes, type_count;
    uint32_t *column_class; // [width]
    uint32_t *row_class;    // [height]
    uint32_t *grid;         // [row_classes][column_classes], indices into `types`
    TileType *types;
} Layout;

static inline const TileType *layout_at(const Layout *layout, uint32_t x, uint32_t y) {
    uint32_t cell = layout->row_class[y] * layout->column_classes + layout->column_class[x];
    return &layout->types[layout->grid[cell]];
}
