// Turns the region tree into a plan. Each tile of the tree becomes one lattice, so the lattices
// under any region are consecutive, and its attributes become marks on that range.
#include "compiler/paint/programs.h"

#include <inttypes.h>

typedef struct Flattener {
    Painting *painting;
    Plan *plan;
    Programs programs;
    GHashTable *extents; // one more than the index, by name
    GArray *edges;       // of Edge
} Flattener;

// An edge's lattice must wait for the end, so as to fall in no region's range.
typedef struct Edge {
    Mark mark;
    Lattice lattice;
} Edge;

static bool place_code(Flattener *flattener, const Visit *visit, Attachment attachment) {
    if (!attachment.region) return true;
    Plan *plan = flattener->plan;
    bool overlay = attachment.region->attached.overlay;
    Mark mark = {overlay ? MARK_OVERLAY : MARK_CODE, attachment.region->span, visit->note, 1,
                 .program =
                     program_for(&flattener->programs, attachment.region, visit->view.bindings)};
    Placement placement = {visit->site, overlay, attachment.prefix,
                           g_array_index(plan->lattices, Lattice, visit->note),
                           visit->view.singles};
    g_array_append_val(plan->marks, mark);
    g_array_append_val(plan->placements, placement);
    return mark.program != NULL;
}

static bool enter(void *context, Visit *visit) {
    Flattener *flattener = context;
    const View *view = &visit->view;
    visit->note = flattener->plan->lattices->len;
    if (visit->region->kind != REGION_TILE) return true;
    Lattice lattice = {(int32_t)view->transform.dx, (int32_t)view->transform.dy, view->repeats};
    g_array_append_val(flattener->plan->lattices, lattice);
    return place_code(flattener, visit, view->code) && place_code(flattener, visit, view->overlay);
}

static Lattice side_of(Arena *arena, Box box, Port side, const Repeat *repeats) {
    bool upright = port_dx(side);
    Repeat along = {.outer = repeats,
                    .count = upright ? box.bottom - box.top : box.right - box.left,
                    .dx = !upright,
                    .dy = upright};
    return (Lattice){(int32_t)(side == PORT_R ? box.right - 1 : box.left),
                     (int32_t)(side == PORT_U ? box.bottom - 1 : box.top),
                     arena_copy(arena, &along, sizeof along)};
}

static void mark_route(Flattener *flattener, const Visit *visit, Mark mark) {
    const View *view = &visit->view;
    mark.kind = MARK_ROUTE;
    mark.route.color = visit->region->paint.color;
    mark.route.pattern = pattern_mirrored(*visit->region->paint.pattern, view->transform.flip_x,
                                          view->transform.flip_y);
    uint8_t sides = 0;
    for (int i = 0; i < SWITCH_POSITIONS; i++)
        sides |= mark.route.pattern.dropped[i].inputs | mark.route.pattern.dropped[i].outputs;
    Box box = box_transformed(visit->region->box, view->transform);
    for (Port side = 0; view->repeats && side < PORT_C; side++) {
        if (!(sides >> side & 1)) continue;
        Edge edge = {
            {MARK_EDGE, mark.span, .count = 1, .edge = {flattener->plan->marks->len, side}},
            side_of(flattener->painting->arena, box, side, view->repeats)};
        g_array_append_val(flattener->edges, edge);
    }
    g_array_append_val(flattener->plan->marks, mark);
}

static bool extend_name(Flattener *flattener, const Visit *visit, uint32_t lattice_count) {
    GArray *extents = flattener->plan->extents;
    char *name =
        painting_join(flattener->painting, visit->view.prefix, visit->region->label.name, ".");
    if (!name) return false;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(flattener->extents, name));
    if (!number) {
        g_array_append_vals(extents, &(Extent){.name = name}, 1);
        number = extents->len;
        g_hash_table_insert(flattener->extents, name, GUINT_TO_POINTER(number));
    }
    Extent *extent = &g_array_index(extents, Extent, number - 1);
    Box box = box_transformed(visit->region->box, visit->view.transform);
    extent->box = box_join(extent->box, box_repeated(box, visit->view.repeats));
    extent->lattice_count += lattice_count;
    extent->lattice = g_array_index(flattener->plan->lattices, Lattice, visit->note);
    return true;
}

static bool leave(void *context, Visit *visit) {
    Flattener *flattener = context;
    Plan *plan = flattener->plan;
    const Region *region = visit->region;
    Mark mark = {
        .span = region->span, .first = visit->note, .count = plan->lattices->len - visit->note};
    if (region->kind == REGION_PAINT && mark.count) {
        mark_route(flattener, visit, mark);
    } else if (region->kind == REGION_MESSAGES && mark.count) {
        mark.kind = MARK_MESSAGES;
        mark.bank = region->bank;
        g_array_append_val(plan->marks, mark);
    } else if (region->kind == REGION_NAME && mark.count) {
        return extend_name(flattener, visit, mark.count);
    } else if (region->kind == REGION_COLORPAIR) {
        Pairing pairing = {{region->pair[0], region->pair[1]}, region->span};
        g_array_append_val(plan->pairings, pairing);
    } else if (region->kind == REGION_TERMINAL) {
        const char *path =
            painting_join(flattener->painting, visit->view.prefix, region->label.name, "");
        if (!path) return false;
        Terminal terminal = {path, region->label.color, region->span, mark.first, mark.count};
        g_array_append_val(plan->terminals, terminal);
    } else if (region->kind == REGION_TRANSPORT) {
        Transport transport = {region, visit->view.prefix};
        g_array_append_val(plan->transports, transport);
    }
    return true;
}

static bool lies_on_fabric(const Region *root, Diagnostics *diagnostics) {
    Box box = root->box;
    if (box_is_empty(box)) return diag_error(diagnostics, root->span, "this layout has no PEs");
    if (MIN(box.left, box.top) >= 0 && MAX(box.right, box.bottom) <= MAX_MESH_SIDE) return true;
    return diag_error(diagnostics, root->span,
                      "this layout reaches from (%" PRId64 ", %" PRId64 ") to (%" PRId64
                      ", %" PRId64 "), but coordinates have the limits 0 and %d",
                      box.left, box.top, box.right - 1, box.bottom - 1, MAX_MESH_SIDE - 1);
}

bool flatten_regions(Painting *painting) {
    Plan *plan = &painting->plan;
    *plan = (Plan){.lattices = arena_array(painting->arena, sizeof(Lattice)),
                   .marks = arena_array(painting->arena, sizeof(Mark)),
                   .placements = arena_array(painting->arena, sizeof(Placement)),
                   .extents = arena_array(painting->arena, sizeof(Extent)),
                   .terminals = arena_array(painting->arena, sizeof(Terminal)),
                   .transports = arena_array(painting->arena, sizeof(Transport)),
                   .pairings = arena_array(painting->arena, sizeof(Pairing))};
    Flattener flattener = {painting, plan, programs_new(painting),
                           arena_table(painting->arena, g_str_hash, g_str_equal),
                           arena_array(painting->arena, sizeof(Edge))};
    if (!lies_on_fabric(painting->root, painting->diagnostics) ||
        !region_walk(painting, &(Visitor){enter, leave, &flattener}))
        return false;
    for (guint i = 0; i < flattener.edges->len; i++) {
        Edge *edge = &g_array_index(flattener.edges, Edge, i);
        edge->mark.first = plan->lattices->len;
        g_array_append_val(plan->lattices, edge->lattice);
        g_array_append_val(plan->marks, edge->mark);
    }
    return true;
}
