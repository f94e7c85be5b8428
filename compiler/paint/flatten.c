// Turns the region tree into a flat layout. Each tile of the tree becomes one lattice, so the
// lattices under any region are consecutive, and its attributes become marks on that range.
#include "compiler/paint/instances.h"

#include <inttypes.h>

typedef struct Flattener {
    Painting *painting;
    FlatLayout *flat;
    InstanceTable instances;
    GHashTable *named_regions; // one more than the index, by name
    GArray *edges;             // of EdgeMark
} Flattener;

// An edge's lattice must wait for the end, so as to fall in no region's range.
typedef struct EdgeMark {
    Mark mark;
    Lattice lattice;
} EdgeMark;

static bool place_code(Flattener *flattener, const RegionVisit *visit, Attachment attachment) {
    if (!attachment.region) return true;
    FlatLayout *flat = flattener->flat;
    bool overlay = attachment.region->attached.overlay;
    Mark mark = {overlay ? MARK_OVERLAY : MARK_CODE, attachment.region->span, visit->saved, 1,
                 .instance =
                     instance_for(&flattener->instances, attachment.region, visit->view.bindings)};
    Placement placement = {visit->site, overlay, attachment.prefix,
                           g_array_index(flat->lattices, Lattice, visit->saved),
                           visit->view.singletons};
    g_array_append_val(flat->marks, mark);
    g_array_append_val(flat->placements, placement);
    return mark.instance != NULL;
}

static bool enter(void *context, RegionVisit *visit) {
    Flattener *flattener = context;
    const RegionContext *view = &visit->view;
    visit->saved = flattener->flat->lattices->len;
    if (visit->region->kind != REGION_TILE) return true;
    Lattice lattice = {(int32_t)view->transform.dx, (int32_t)view->transform.dy, view->repeats};
    g_array_append_val(flattener->flat->lattices, lattice);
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

static void mark_route(Flattener *flattener, const RegionVisit *visit, Mark mark) {
    const RegionContext *view = &visit->view;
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
        EdgeMark edge = {
            {MARK_EDGE, mark.span, .count = 1, .edge = {flattener->flat->marks->len, side}},
            side_of(flattener->painting->arena, box, side, view->repeats)};
        g_array_append_val(flattener->edges, edge);
    }
    g_array_append_val(flattener->flat->marks, mark);
}

static bool extend_named_region(Flattener *flattener, const RegionVisit *visit,
                                uint32_t lattice_count) {
    GArray *named_regions = flattener->flat->named_regions;
    char *name =
        painting_join(flattener->painting, visit->view.prefix, visit->region->label.name, ".");
    if (!name) return false;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(flattener->named_regions, name));
    if (!number) {
        g_array_append_vals(named_regions, &(NamedRegion){.name = name}, 1);
        number = named_regions->len;
        g_hash_table_insert(flattener->named_regions, name, GUINT_TO_POINTER(number));
    }
    NamedRegion *named = &g_array_index(named_regions, NamedRegion, number - 1);
    Box box = box_transformed(visit->region->box, visit->view.transform);
    named->box = box_join(named->box, box_repeated(box, visit->view.repeats));
    named->lattice_count += lattice_count;
    named->lattice = g_array_index(flattener->flat->lattices, Lattice, visit->saved);
    return true;
}

static bool leave(void *context, RegionVisit *visit) {
    Flattener *flattener = context;
    FlatLayout *flat = flattener->flat;
    const Region *region = visit->region;
    Mark mark = {
        .span = region->span, .first = visit->saved, .count = flat->lattices->len - visit->saved};
    if (region->kind == REGION_PAINT && mark.count) {
        mark_route(flattener, visit, mark);
    } else if (region->kind == REGION_MESSAGES && mark.count) {
        mark.kind = MARK_MESSAGES;
        mark.bank = region->bank;
        g_array_append_val(flat->marks, mark);
    } else if (region->kind == REGION_NAME && mark.count) {
        return extend_named_region(flattener, visit, mark.count);
    } else if (region->kind == REGION_COLORPAIR) {
        Pairing pairing = {{region->pair[0], region->pair[1]}, region->span};
        g_array_append_val(flat->pairings, pairing);
    } else if (region->kind == REGION_TERMINAL) {
        const char *path =
            painting_join(flattener->painting, visit->view.prefix, region->label.name, "");
        if (!path) return false;
        Terminal terminal = {path, region->label.color, region->span, mark.first, mark.count};
        g_array_append_val(flat->terminals, terminal);
    } else if (region->kind == REGION_TRANSPORT) {
        Transport transport = {region, visit->view.prefix};
        g_array_append_val(flat->transports, transport);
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
    FlatLayout *flat = &painting->flat;
    *flat = (FlatLayout){.lattices = arena_array(painting->arena, sizeof(Lattice)),
                         .marks = arena_array(painting->arena, sizeof(Mark)),
                         .placements = arena_array(painting->arena, sizeof(Placement)),
                         .named_regions = arena_array(painting->arena, sizeof(NamedRegion)),
                         .terminals = arena_array(painting->arena, sizeof(Terminal)),
                         .transports = arena_array(painting->arena, sizeof(Transport)),
                         .pairings = arena_array(painting->arena, sizeof(Pairing))};
    Flattener flattener = {painting, flat, instance_table_new(painting),
                           arena_table(painting->arena, g_str_hash, g_str_equal),
                           arena_array(painting->arena, sizeof(EdgeMark))};
    if (!lies_on_fabric(painting->root, painting->diagnostics) ||
        !region_walk(painting, &(RegionVisitor){enter, leave, &flattener}))
        return false;
    for (guint i = 0; i < flattener.edges->len; i++) {
        EdgeMark *edge = &g_array_index(flattener.edges, EdgeMark, i);
        edge->mark.first = flat->lattices->len;
        g_array_append_val(flat->lattices, edge->lattice);
        g_array_append_val(flat->marks, edge->mark);
    }
    return true;
}
