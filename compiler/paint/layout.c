// Turns the tiles into the image's layout, in which nothing is left of Paint's own terms.
#include "compiler/paint/interner.h"
#include "compiler/paint/painting.h"

typedef union TypeWords {
    TileType type;
    uint32_t words[sizeof(TileType) / sizeof(uint32_t)];
} TypeWords;

_Static_assert(sizeof(TileType) == 2 * sizeof(uint32_t) + COLOR_COUNT * (3 * SWITCH_POSITIONS + 4),
               "types are compared as words, so they must have no padding");

static uint32_t type_of(const Painting *painting, const TileClass *tile, Interner *types) {
    TypeWords made = {.type = {.kernel = tile->kernel, .message_colors = tile->message_colors}};
    for (uint32_t i = 0; i < tile->route_count; i++)
        made.type.routes[color_number(painting, tile->routes[i].color)] = tile->routes[i].route;
    return interner_add(types, made.words, G_N_ELEMENTS(made.words));
}

void finish_layout(Painting *painting) {
    g_autoptr(Arena) scratch = arena_new();
    Interner types = interner_new(scratch);
    uint32_t *tile_types = ARENA_NEW(scratch, uint32_t, painting->tiles->len);
    for (guint i = 0; i < painting->tiles->len; i++)
        tile_types[i] = type_of(painting, &g_array_index(painting->tiles, TileClass, i), &types);

    Layout *layout = &painting->image->layout;
    for (size_t i = 0; i < (size_t)layout->row_classes * layout->column_classes; i++)
        layout->grid[i] = tile_types[layout->grid[i]];
    layout->type_count = interner_count(&types);
    layout->types = ARENA_NEW(painting->image->arena, TileType, layout->type_count);
    for (uint32_t i = 0; i < layout->type_count; i++)
        memcpy(&layout->types[i], interned_at(&types, i)->words, sizeof(TileType));
    image_start_rows(painting->image);
}
