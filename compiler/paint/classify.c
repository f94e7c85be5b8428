// Finds the distinct PEs. Marks are laid on a grid with a cell for each class of columns and each
// class of rows, so the cost follows the layout's variety and not its area.
#include "compiler/paint/interner.h"
#include "compiler/paint/painting.h"

#include <stdlib.h>

// First the columns, and the rows, are sorted into classes: those that the same lattices cover.

typedef struct ClassList {
    uint32_t count;
    const uint16_t *classes;
} ClassList;

// Classes that are split further, by those on either side.
typedef struct FineClass {
    uint32_t before, own, after;
    uint32_t first; // coordinate
} FineClass;

typedef struct AxisClasses {
    uint32_t class_count; // the last is what lies off the fabric
    ClassList *covered;   // for each of the flat layout's lattices
    uint32_t fine_count;
    FineClass *fine;
    uint32_t *fine_class; // for each coordinate
} AxisClasses;

// A lattice's projection on the axis is a key: its least coordinate, then a count and a step for
// each repeat along the axis.
static uint32_t add_projection(Interner *projections, Lattice lattice, bool of_rows) {
    uint32_t words[1 + 2 * (MAX_REPLICATION_DEPTH + 1)], count = 1;
    int32_t least = of_rows ? lattice.y : lattice.x;
    for (const Repeat *repeat = lattice.repeats; repeat; repeat = repeat->outer) {
        int32_t step = of_rows ? repeat->dy : repeat->dx;
        if (repeat->unrolled || step == 0 || repeat->count == 1) continue;
        if (step < 0) least += step * (int32_t)(repeat->count - 1);
        words[count++] = repeat->count;
        words[count++] = abs(step);
    }
    words[0] = least;
    return interner_add(projections, words, count);
}

static uint32_t projection_extent(const InternedArray *projection) {
    uint32_t extent = 1;
    for (uint32_t i = 1; i < projection->count; i += 2)
        extent += (projection->words[i] - 1) * projection->words[i + 1];
    return extent;
}

// Takes time in proportion to the extent, however much the copies overlap.
static uint32_t projection_coordinates(const InternedArray *projection,
                                       uint16_t coordinates[MAX_MESH_SIDE]) {
    // For each offset, how many more copies the current repeat can reach from it, and 0 if bare.
    uint16_t reach[MAX_MESH_SIDE];
    uint32_t extent = 1, count = 0;
    reach[0] = 1;
    for (uint32_t i = 1; i < projection->count; i += 2) {
        uint32_t copies = projection->words[i], step = projection->words[i + 1];
        uint32_t wider = extent + (copies - 1) * step;
        for (uint32_t at = 0; at < wider; at++) {
            bool original = at < extent && reach[at];
            uint32_t carried = at >= step && reach[at - step] ? reach[at - step] - 1 : 0;
            reach[at] = original ? copies : carried;
        }
        extent = wider;
    }
    for (uint32_t at = 0; at < extent; at++)
        if (reach[at]) coordinates[count++] = projection->words[0] + at;
    return count;
}

typedef struct AxisClass {
    uint32_t size, hits, split_to, listed_by;
} AxisClass;

typedef struct Partition {
    uint32_t count;
    AxisClass *classes;
    uint16_t *class_of;
} Partition;

static void refine(Partition *partition, const uint16_t *coordinates, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        partition->classes[partition->class_of[coordinates[i]]].hits++;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t *number = &partition->class_of[coordinates[i]];
        AxisClass *class = &partition->classes[*number];
        if (class->hits) {
            class->split_to = class->hits == class->size ? *number : partition->count++;
            class->size -= class->hits;
            partition->classes[class->split_to].size = class->hits;
            class->hits = 0;
        }
        *number = class->split_to;
    }
}

static ClassList classes_under(Partition *partition, const InternedArray *projection,
                               Arena *scratch) {
    uint16_t list[MAX_MESH_SIDE];
    uint32_t size = projection_coordinates(projection, list), count = 0;
    for (uint32_t i = 0; i < size; i++) {
        uint16_t number = partition->class_of[list[i]];
        if (partition->classes[number].listed_by != projection->number + 1) list[count++] = number;
        partition->classes[number].listed_by = projection->number + 1;
    }
    return (ClassList){count, arena_copy(scratch, list, count * sizeof *list)};
}

static void split_by_neighbours(AxisClasses *axis, const Partition *partition, uint32_t start,
                                uint32_t end, Arena *scratch) {
    Interner triples = interner_new(scratch);
    uint32_t outside = partition->count;
    axis->fine = ARENA_NEW(scratch, FineClass, end);
    axis->fine_class = ARENA_NEW(scratch, uint32_t, end);
    for (uint32_t at = 0; at < end; at++) {
        uint32_t triple[3] = {outside, outside, outside};
        for (uint32_t i = 0; at >= start && i < 3; i++)
            if (at + i > start && at + i <= end) triple[i] = partition->class_of[at + i - 1];
        axis->fine_class[at] = interner_add(&triples, triple, 3);
        if (axis->fine_class[at] == axis->fine_count)
            axis->fine[axis->fine_count++] = (FineClass){triple[0], triple[1], triple[2], at};
    }
}

static bool axis_classify(Painting *painting, Arena *scratch, bool of_rows, AxisClasses *axis) {
    enum { WORK_FOR_A_COORDINATE = 4 };
    const GArray *lattices = painting->flat.lattices;
    Box box = painting->root->box;
    uint32_t start = of_rows ? box.top : box.left, end = of_rows ? box.bottom : box.right;
    Interner projections = interner_new(scratch);
    uint32_t *projection_of = ARENA_NEW(scratch, uint32_t, lattices->len);
    for (guint i = 0; i < lattices->len; i++)
        projection_of[i] =
            add_projection(&projections, g_array_index(lattices, Lattice, i), of_rows);

    Partition partition = {1, ARENA_NEW(scratch, AxisClass, end),
                           ARENA_NEW(scratch, uint16_t, end)};
    partition.classes[0].size = end;
    for (uint32_t i = 0; i < interner_count(&projections); i++) {
        const InternedArray *projection = interned_at(&projections, i);
        if (!painting_spend(painting, (int64_t)projection_extent(projection) * projection->count *
                                          WORK_FOR_A_COORDINATE))
            return false;
        uint16_t coordinates[MAX_MESH_SIDE];
        refine(&partition, coordinates, projection_coordinates(projection, coordinates));
    }

    ClassList *lists = ARENA_NEW(scratch, ClassList, interner_count(&projections));
    for (uint32_t i = 0; i < interner_count(&projections); i++)
        lists[i] = classes_under(&partition, interned_at(&projections, i), scratch);
    *axis =
        (AxisClasses){partition.count + 1, .covered = ARENA_NEW(scratch, ClassList, lattices->len)};
    for (guint i = 0; i < lattices->len; i++) axis->covered[i] = lists[projection_of[i]];
    split_by_neighbours(axis, &partition, start, end, scratch);
    return true;
}

// A stack of marks. Layer 0 is the empty one.
typedef struct MarkLayer {
    uint32_t below, mark, depth;
    uint32_t above; // the latest layer that was made over this one
    const MarkSet *mark_set;
} MarkLayer;

typedef struct Canvas {
    Painting *painting;
    AxisClasses columns, rows;
    uint32_t *cells; // [rows.class_count][columns.class_count], each a layer
    GArray *layers;
} Canvas;

static MarkLayer *layer_at(const Canvas *canvas, uint32_t index) {
    return &g_array_index(canvas->layers, MarkLayer, index);
}

// Marks are laid in order, so a layer with `mark` over `below` can only be the latest.
static bool lay_mark(Canvas *canvas, uint32_t *cell, uint32_t mark) {
    enum { WORK_FOR_A_LAYER = 100 };
    MarkLayer *below = layer_at(canvas, *cell);
    if (*cell && below->mark == mark) return true;
    if (below->above && layer_at(canvas, below->above)->mark == mark) {
        *cell = below->above;
        return true;
    }
    if (below->depth == MAX_MARKS_ON_A_PE)
        return diag_error(
            canvas->painting->diagnostics, flat_mark(&canvas->painting->flat, mark)->span,
            "this takes a PE past the limit of %d routes and kernels", MAX_MARKS_ON_A_PE);
    MarkLayer layer = {.below = *cell, .mark = mark, .depth = below->depth + 1};
    *cell = below->above = canvas->layers->len;
    g_array_append_val(canvas->layers, layer);
    return painting_spend(canvas->painting, WORK_FOR_A_LAYER);
}

static bool lay_lattice(Canvas *canvas, uint32_t lattice, uint32_t mark) {
    ClassList columns = canvas->columns.covered[lattice], rows = canvas->rows.covered[lattice];
    if (!painting_spend(canvas->painting, 2 * (int64_t)columns.count * rows.count + 4))
        return false;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t *row = &canvas->cells[(size_t)rows.classes[i] * canvas->columns.class_count];
        for (uint32_t k = 0; k < columns.count; k++)
            if (!lay_mark(canvas, &row[columns.classes[k]], mark)) return false;
    }
    return true;
}

static bool lay_marks(Canvas *canvas) {
    const FlatLayout *flat = &canvas->painting->flat;
    for (uint32_t index = 0; index < flat->marks->len; index++) {
        const Mark *mark = flat_mark(flat, index);
        for (uint32_t i = 0; i < mark->count; i++)
            if (!lay_lattice(canvas, mark->first + i, index)) return false;
    }
    return true;
}

static const MarkSet *mark_set_of(Canvas *canvas, uint32_t index) {
    MarkLayer *top = layer_at(canvas, index);
    if (top->mark_set) return top->mark_set;
    Arena *arena = canvas->painting->arena;
    uint32_t *marks = ARENA_NEW(arena, uint32_t, top->depth);
    for (const MarkLayer *layer = top; layer->depth; layer = layer_at(canvas, layer->below))
        marks[layer->depth - 1] = layer->mark;
    return top->mark_set = arena_copy(arena, &(MarkSet){top->depth, marks}, sizeof(MarkSet));
}

static bool add_tile(Canvas *canvas, const uint32_t around[PORT_COUNT], Point first) {
    enum { WORK_FOR_A_MARK = 20 };
    Painting *painting = canvas->painting;
    if (painting->tiles->len == MAX_DISTINCT_PES)
        return diag_error(painting->diagnostics, painting->root->span,
                          "this layout is past the limit of %d PEs that are painted differently",
                          MAX_DISTINCT_PES);
    TileClass tile = {.first = first, .kernel = NO_KERNEL};
    int64_t marks = 0;
    for (Port port = 0; port < PORT_COUNT; port++) {
        tile.around[port] = mark_set_of(canvas, around[port]);
        marks += tile.around[port]->count;
    }
    g_array_append_val(painting->tiles, tile);
    return painting_spend(painting, marks * WORK_FOR_A_MARK);
}

static bool find_tiles(Canvas *canvas, Arena *scratch, uint32_t *grid) {
    Interner neighbourhoods = interner_new(scratch);
    size_t width = canvas->columns.class_count;
    const FineClass *rows = canvas->rows.fine, *columns = canvas->columns.fine;
    for (const FineClass *row = rows; row < rows + canvas->rows.fine_count; row++) {
        const uint32_t *own = &canvas->cells[row->own * width];
        for (const FineClass *column = columns; column < columns + canvas->columns.fine_count;
             column++) {
            uint32_t around[PORT_COUNT] = {
                [PORT_L] = own[column->before],
                [PORT_R] = own[column->after],
                [PORT_U] = canvas->cells[row->after * width + column->own],
                [PORT_D] = canvas->cells[row->before * width + column->own],
                [PORT_C] = own[column->own],
            };
            *grid = interner_add(&neighbourhoods, around, PORT_COUNT);
            if (*grid++ == canvas->painting->tiles->len &&
                !add_tile(canvas, around, (Point){(int32_t)column->first, (int32_t)row->first}))
                return false;
        }
    }
    return true;
}

bool classify_pes(Painting *painting) {
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GArray) layers = g_array_set_size(g_array_new(false, true, sizeof(MarkLayer)), 1);
    Canvas canvas = {painting, .layers = layers};
    const AxisClasses *columns = &canvas.columns, *rows = &canvas.rows;
    if (!axis_classify(painting, scratch, false, &canvas.columns) ||
        !axis_classify(painting, scratch, true, &canvas.rows))
        return false;
    canvas.cells = ARENA_NEW(scratch, uint32_t, (size_t)columns->class_count * rows->class_count);

    Arena *arena = painting->image->arena;
    Box box = painting->root->box;
    painting->image->layout = (Layout){
        .left = box.left,
        .top = box.top,
        .width = box.right,
        .height = box.bottom,
        .column_classes = columns->fine_count,
        .row_classes = rows->fine_count,
        .column_class = arena_copy(arena, columns->fine_class, box.right * sizeof(uint32_t)),
        .row_class = arena_copy(arena, rows->fine_class, box.bottom * sizeof(uint32_t)),
        .grid = ARENA_NEW(arena, uint32_t, (size_t)columns->fine_count * rows->fine_count),
    };
    painting->tiles = arena_array(painting->arena, sizeof(TileClass));
    return lay_marks(&canvas) && find_tiles(&canvas, scratch, painting->image->layout.grid);
}
