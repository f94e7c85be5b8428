#include "runtime/data/tiling.h"

#include "lib/base/headroom.h"

#include <string.h>

Tiling *tiling_new(const char *name, ScalarType type, const Record *record) {
    Arena *arena = arena_new();
    Tiling *tiling = ARENA_NEW(arena, Tiling, 1);
    *tiling = (Tiling){arena, arena_strdup(arena, name), type, record,
                       .tiles = arena_array(arena, sizeof(Tile))};
    return tiling;
}

void tiling_free(Tiling *tiling) {
    if (tiling) arena_free(tiling->arena);
}

Shape shape_of_type(const DataType *type) {
    Shape shape = {MIN(type->rank, MAX_NPY_RANK - 1), {0}};
    for (int i = 0; i < shape.rank; i++) shape.extents[i] = type->dimensions[i].extent;
    for (int i = shape.rank; i < type->rank; i++)
        shape.extents[shape.rank - 1] *= type->dimensions[i].extent;
    if (type->record) shape.extents[shape.rank++] = type->record->words;
    return shape;
}

static const Record *line_record(const Image *image, const MapEntry *entry) {
    int kernel = layout_at(&image->layout, entry->x, entry->y)->kernel;
    const Object *object = kernel == NO_KERNEL ? NULL : image_kernel(image, kernel)->object;
    for (uint32_t i = 0; object && i < object->variable_count; i++) {
        const DebugVariable *variable = &object->variables[i];
        if (g_str_equal(variable->name, without_regions(entry->name)) && !variable->indirect &&
            variable->place.kind == OPERAND_MEMORY && variable->place.value == entry->address &&
            !variable->first && variable->end == object->code_count)
            return variable->type.record;
    }
    return NULL;
}

static bool records_agree(const Record *a, const Record *b) {
    bool agree = a == b || (a && b && a->words == b->words && a->member_count == b->member_count);
    for (uint32_t i = 0; agree && a != b && i < a->member_count; i++) {
        const RecordMember *one = &a->members[i], *other = &b->members[i];
        agree = g_str_equal(one->name, other->name) && one->offset == other->offset &&
                one->type.scalar == other->type.scalar &&
                data_type_words(&one->type, 0) == data_type_words(&other->type, 0) &&
                records_agree(one->type.record, other->type.record);
    }
    return agree;
}

const Record *symbol_record(const Image *image, const Selection *selection) {
    const Record *record = line_record(image, selection->lines->entry);
    for (size_t i = 1; record && i < selection->line_count; i++)
        if (!records_agree(record, line_record(image, selection->lines[i].entry))) return NULL;
    return record;
}

// Goes through the dimensions from `level` to `outer`, which cross PEs.
static void add_tiles(Tiling *tiling, const SelectedLine *line, int level, int outer, Tile tile) {
    if (level == outer) {
        tile.first = tile.in_order;
        large_array_append(tiling->tiles, &tile, 1);
        return;
    }
    const MapDimension *dimension = &line->entry->dimensions[level];
    for (uint32_t i = 0; i < dimension->extent; i++) {
        add_tiles(tiling, line, level + 1, outer, tile);
        tile.x += dimension->x_step;
        tile.y += dimension->y_step;
        tile.address += dimension->address_step;
        tile.in_order += line->strides[level];
    }
}

static void add_line(Tiling *tiling, const SelectedLine *line) {
    const MapEntry *entry = line->entry;
    int outer = entry->rank;
    while (outer && !entry->dimensions[outer - 1].x_step && !entry->dimensions[outer - 1].y_step)
        outer--;
    Shape *shape = ARENA_NEW(tiling->arena, Shape, 1);
    uint32_t words = 1;
    for (const MapDimension *d = entry->dimensions + outer; d < entry->dimensions + entry->rank;
         d++) {
        words *= d->extent;
        if (g_str_equal(d->name, WORD_DIMENSION) && scalar_info[tiling->type].words > 1) continue;
        if (shape->rank == MAX_NPY_RANK)
            shape->extents[shape->rank - 1] *= d->extent;
        else
            shape->extents[shape->rank++] = d->extent;
    }
    add_tiles(tiling, line, 0, outer,
              (Tile){entry->x, entry->y, entry->address, .words = words, .row_words = words,
                     .in_order = line->first, .shape = shape});
}

static int compare_places(const void *first, const void *second) {
    const Tile *a = first, *b = second;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

Tiling *tiling_of_symbol(const Image *image, const Selection *selection) {
    Tiling *tiling = tiling_new(selection->name, selection->type, symbol_record(image, selection));
    FREE_IF_OUT_OF_MEMORY(tiling, tiling_free);
    for (size_t i = 0; i < selection->line_count; i++) add_line(tiling, &selection->lines[i]);
    headroom_require(tiling->tiles->len * (2 * sizeof(Tile *))); // to sort them
    g_array_sort(tiling->tiles, compare_places);
    tiling->shape = selection_shape(selection);
    tiling->words = selection->words;
    return tiling;
}

void tiling_crop(Tiling *tiling, Area area) {
    guint kept = 0;
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        if (area_holds(area, tile->x, tile->y)) *tiling_tile(tiling, kept++) = *tile;
    }
    g_array_set_size(tiling->tiles, kept);
}

// The rows and the columns of the mesh that have tiles.
typedef struct Grid {
    uint32_t rows, columns;
    uint16_t ys[MAX_MESH_SIDE], xs[MAX_MESH_SIDE];
} Grid;

static void find_grid(Grid *grid, const Tiling *tiling) {
    bool has_column[MAX_MESH_SIDE] = {false};
    grid->rows = grid->columns = 0;
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        has_column[tile->x] = true;
        if (!i || tile[-1].y != tile->y) grid->ys[grid->rows++] = tile->y;
    }
    for (uint32_t x = 0; x < MAX_MESH_SIDE; x++)
        if (has_column[x]) grid->xs[grid->columns++] = x;
}

static bool refuse_pair(const Tiling *tiling, const char *as, const Tile *a, const Tile *b,
                        Diagnostics *diagnostics) {
    g_autofree char *one = shape_text(a->shape), *other = shape_text(b->shape);
    return diag_error(diagnostics, NO_SPAN,
                      "%s does not make %s: it has shape %s on PE (%u, %u), but %s on PE (%u, %u)",
                      tiling->name, as, one, a->x, a->y, other, b->x, b->y);
}

static bool add_axes(Tiling *tiling, const Shape *from, int first, Diagnostics *diagnostics) {
    for (int axis = first; axis < from->rank; axis++) {
        if (tiling->shape.rank == MAX_NPY_RANK)
            return diag_error(diagnostics, NO_SPAN, "%s would have more than %d axes", tiling->name,
                              MAX_NPY_RANK);
        tiling->shape.extents[tiling->shape.rank++] = from->extents[axis];
    }
    return true;
}

bool arrange_as_grid(Tiling *tiling, Diagnostics *diagnostics) {
    Grid grid;
    find_grid(&grid, tiling);
    const Tile *model = tiling_tile(tiling, 0), *next = model, *end = model + tiling->tiles->len;
    GArray *tiles = arena_array(tiling->arena, sizeof(Tile));
    for (size_t cell = 0; cell < (size_t)grid.rows * grid.columns; cell++) {
        Tile tile = {grid.xs[cell % grid.columns], grid.ys[cell / grid.columns], .is_hole = true,
                     .words = model->words, .shape = model->shape};
        while (next < end && !compare_places(next, &tile)) tile = *next++;
        if (!shapes_equal(tile.shape, model->shape))
            return refuse_pair(tiling, "one array", model, &tile, diagnostics);
        tile.first = cell * tile.words;
        tile.row_words = tile.words;
        large_array_append(tiles, &tile, 1);
    }
    tiling->tiles = tiles;
    tiling->words = (size_t)tiles->len * model->words;
    tiling->shape = shape_squeezed(&(Shape){2, {grid.rows, grid.columns}});
    return add_axes(tiling, model->shape, 0, diagnostics);
}

// A tile's shape with at least two axes, besides a struct's.
static Shape as_patch(const Tiling *tiling, const Tile *tile) {
    int missing = MAX(2 + (tiling->record != NULL) - tile->shape->rank, 0);
    Shape patch = {tile->shape->rank + missing, {1, 1}};
    memcpy(patch.extents + missing, tile->shape->extents, tile->shape->rank * sizeof(size_t));
    return patch;
}

// Whether it has the rows of the first tile of its row, and the rest of that of its column.
static bool lines_up(const Tiling *tiling, const Tile *tile, const Tile *left, const Tile *top,
                     Diagnostics *diagnostics) {
    if (tile->shape == left->shape && tile->shape == top->shape && tile != left) return true;
    Shape own = as_patch(tiling, tile), above = as_patch(tiling, top);
    Shape beside = as_patch(tiling, left);
    above.extents[0] = own.extents[0];
    beside.extents[1] = own.extents[1];
    const Tile *misfit = !shapes_equal(&own, &beside)  ? left
                         : !shapes_equal(&own, &above) ? top
                                                       : NULL;
    return !misfit || refuse_pair(tiling, "one field", misfit, tile, diagnostics);
}

bool arrange_as_field(Tiling *tiling, Diagnostics *diagnostics) {
    Grid grid;
    find_grid(&grid, tiling);
    if (tiling->tiles->len != (size_t)grid.rows * grid.columns)
        return diag_error(diagnostics, NO_SPAN,
                          "%s does not make one field: its PEs do not fill a rectangle",
                          tiling->name);
    Tile *tiles = tiling_tile(tiling, 0);
    tiling->shape = (Shape){2, {0, 0}};
    tiling->words = tiling->row_step = 0;
    for (const Tile *tile = tiles; tile < tiles + grid.columns; tile++) {
        Shape patch = as_patch(tiling, tile);
        tiling->shape.extents[1] += patch.extents[1];
        tiling->row_step += tile->words / patch.extents[0];
    }
    for (Tile *left = tiles; left < tiles + tiling->tiles->len; left += grid.columns) {
        size_t rows = as_patch(tiling, left).extents[0], first = tiling->words;
        for (Tile *tile = left; tile < left + grid.columns; tile++) {
            if (!lines_up(tiling, tile, left, tiles + (tile - left), diagnostics)) return false;
            tile->first = first;
            first += tile->row_words = tile->words / rows;
        }
        tiling->shape.extents[0] += rows;
        tiling->words += rows * tiling->row_step;
    }
    Shape patch = as_patch(tiling, tiles);
    return add_axes(tiling, &patch, 2, diagnostics);
}

Tiling *field_of_symbol(const Image *image, const Selection *selection, Diagnostics *diagnostics) {
    if (!selection_has_values(selection, "a field", diagnostics)) return NULL;
    g_autoptr(Tiling) tiling = tiling_of_symbol(image, selection);
    return arrange_as_field(tiling, diagnostics) ? g_steal_pointer(&tiling) : NULL;
}

static void copy_field(const Tiling *field, const uint16_t *from, uint16_t *to, bool gathers) {
    for (guint i = 0; i < field->tiles->len; i++) {
        const Tile *tile = tiling_tile(field, i);
        size_t whole = tile->first, end = tile->in_order + tile->words;
        for (size_t at = tile->in_order; at < end; at += tile->row_words, whole += field->row_step)
            memcpy(to + (gathers ? whole : at), from + (gathers ? at : whole),
                   tile->row_words * sizeof *to);
    }
}

void field_gather(const Tiling *field, const uint16_t *in_order, uint16_t *whole) {
    copy_field(field, in_order, whole, true);
}

void field_scatter(const Tiling *field, const uint16_t *whole, uint16_t *in_order) {
    copy_field(field, whole, in_order, false);
}
