// Finds the distinct PEs. Marks are laid on a grid with a cell for each class of columns and each
// class of rows, so the cost follows the layout's variety and not its area.
#include "compiler/paint/axis.h"
#include "compiler/paint/numbering.h"

// A stack of marks. Layer 0 is the empty one.
typedef struct Layer {
    uint32_t below, mark, depth;
    uint32_t above; // the latest layer that was made over this one
    const Cover *cover;
} Layer;

typedef struct Canvas {
    Painting *painting;
    Axis columns, rows;
    uint32_t *cells; // [rows.class_count][columns.class_count], each a layer
    GArray *layers;
} Canvas;

static Layer *layer_at(const Canvas *canvas, uint32_t index) {
    return &g_array_index(canvas->layers, Layer, index);
}

// Marks are laid in order, so a layer with `mark` over `below` can only be the latest.
static bool lay_mark(Canvas *canvas, uint32_t *cell, uint32_t mark) {
    enum { WORK_FOR_A_LAYER = 100 };
    Layer *below = layer_at(canvas, *cell);
    if (*cell && below->mark == mark) return true;
    if (below->above && layer_at(canvas, below->above)->mark == mark) {
        *cell = below->above;
        return true;
    }
    if (below->depth == MAX_MARKS_ON_A_PE)
        return diag_error(
            canvas->painting->diagnostics, plan_mark(&canvas->painting->plan, mark)->span,
            "this takes a PE past the limit of %d routes and kernels", MAX_MARKS_ON_A_PE);
    Layer layer = {.below = *cell, .mark = mark, .depth = below->depth + 1};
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
    const Plan *plan = &canvas->painting->plan;
    for (uint32_t index = 0; index < plan->marks->len; index++) {
        const Mark *mark = plan_mark(plan, index);
        for (uint32_t i = 0; i < mark->count; i++)
            if (!lay_lattice(canvas, mark->first + i, index)) return false;
    }
    return true;
}

static const Cover *cover_of(Canvas *canvas, uint32_t index) {
    Layer *top = layer_at(canvas, index);
    if (top->cover) return top->cover;
    Arena *arena = canvas->painting->arena;
    uint32_t *marks = ARENA_NEW(arena, uint32_t, top->depth);
    for (const Layer *layer = top; layer->depth; layer = layer_at(canvas, layer->below))
        marks[layer->depth - 1] = layer->mark;
    return top->cover = arena_copy(arena, &(Cover){top->depth, marks}, sizeof(Cover));
}

static bool add_tile(Canvas *canvas, const uint32_t around[PORT_COUNT], Point first) {
    enum { WORK_FOR_A_MARK = 20 };
    Painting *painting = canvas->painting;
    if (painting->tiles->len == MAX_DISTINCT_PES)
        return diag_error(painting->diagnostics, painting->root->span,
                          "this layout is past the limit of %d PEs that are painted differently",
                          MAX_DISTINCT_PES);
    Tile tile = {.first = first, .kernel = NO_KERNEL};
    int64_t marks = 0;
    for (Port port = 0; port < PORT_COUNT; port++) {
        tile.around[port] = cover_of(canvas, around[port]);
        marks += tile.around[port]->count;
    }
    g_array_append_val(painting->tiles, tile);
    return painting_spend(painting, marks * WORK_FOR_A_MARK);
}

static bool find_tiles(Canvas *canvas, Arena *scratch, uint32_t *grid) {
    Numbering neighbourhoods = numbering_new(scratch);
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
            *grid = numbering_add(&neighbourhoods, around, PORT_COUNT);
            if (*grid++ == canvas->painting->tiles->len &&
                !add_tile(canvas, around, (Point){(int32_t)column->first, (int32_t)row->first}))
                return false;
        }
    }
    return true;
}

bool classify_pes(Painting *painting) {
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GArray) layers = g_array_set_size(g_array_new(false, true, sizeof(Layer)), 1);
    Canvas canvas = {painting, .layers = layers};
    const Axis *columns = &canvas.columns, *rows = &canvas.rows;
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
    painting->tiles = arena_array(painting->arena, sizeof(Tile));
    return lay_marks(&canvas) && find_tiles(&canvas, scratch, painting->image->layout.grid);
}
