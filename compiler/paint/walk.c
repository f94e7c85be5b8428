#include "compiler/paint/walk.h"

enum { WORK_FOR_A_BINDING = 100 };

typedef struct WalkFrame {
    RegionVisit visit;
    RegionContext inner; // its children's view
    uint32_t next, count;
} WalkFrame;

typedef struct RegionWalk {
    Painting *painting;
    const RegionVisitor *visitor;
    GArray *frames;
    uint32_t next_site, nodes;
} RegionWalk;

static uint64_t geo_variables_of(Attachment attachment) {
    return attachment.region ? attachment.region->attached.geo_variables : 0;
}

// Whether code inside or around the replication takes a value from it, and not from one within.
static bool copies_differ(const Painting *painting, const RegionVisit *visit) {
    const Region *copy = visit->region->children[0];
    uint64_t around = geo_variables_of(visit->view.code) | geo_variables_of(visit->view.overlay);
    uint64_t wanted = copy->free_variables | (around & ~copy->bound_variables);
    const Replication *replication = &visit->region->replication;
    return wanted && replication->count && wanted & variables_bound_by(painting, replication);
}

static void add_singleton(Arena *arena, RegionContext *view, const Replication *replication) {
    Singleton singleton = {view->singletons, view->singletons ? view->singletons->count + 1 : 1,
                           view->repeats ? view->repeats->depth : 0,
                           replication_dimension(replication)};
    if (singleton.count <= MAX_REPLICATION_DEPTH)
        view->singletons = arena_copy(arena, &singleton, sizeof singleton);
}

static bool enter_replication(Painting *painting, WalkFrame *frame) {
    const Region *region = frame->visit.region;
    const Replication *replication = &region->replication;
    bool unrolled = replication->rows || (replication->dx && replication->dy) ||
                    copies_differ(painting, &frame->visit);
    frame->visit.unrolled = unrolled;
    frame->count = unrolled ? replication->count : MIN(replication->count, 1);
    int64_t bindings = (int64_t)replication->variable_count * MAX(frame->count, 1);
    if (!painting_spend(painting, bindings * WORK_FOR_A_BINDING)) return false;
    if (replication->count == 1) add_singleton(painting->arena, &frame->inner, replication);
    if (replication->count < 2) return true;

    const Repeat *outer = frame->inner.repeats;
    if (outer && outer->depth == MAX_REPLICATION_DEPTH)
        return diag_error(painting->diagnostics, region->span,
                          "replications are nested past the limit of %d", MAX_REPLICATION_DEPTH);
    Transform transform = frame->inner.transform;
    Repeat repeat = {.outer = outer,
                     .depth = outer ? outer->depth + 1 : 1,
                     .name = replication_dimension(replication),
                     .count = replication->count,
                     .dx = (int32_t)(transform.flip_x ? -replication->dx : replication->dx),
                     .dy = (int32_t)(transform.flip_y ? -replication->dy : replication->dy),
                     .unrolled = unrolled,
                     .uneven = replication->rows != NULL};
    frame->inner.repeats = arena_copy(painting->arena, &repeat, sizeof repeat);
    return true;
}

static bool find_inner_view(Painting *painting, WalkFrame *frame) {
    const Region *region = frame->visit.region;
    RegionContext *view = &frame->inner;
    switch (region->kind) {
    case REGION_REPLICATE: return enter_replication(painting, frame);
    case REGION_MOVE: view->transform = transform_compose(view->transform, region->move); break;
    case REGION_CODE:
        *(region->attached.overlay ? &view->overlay : &view->code) =
            (Attachment){region, view->prefix};
        break;
    case REGION_NAME:
        if (strlen(view->prefix) + strlen(region->label.name) > MAX_PAINT_NAME_BYTES)
            return diag_error(painting->diagnostics, region->span,
                              "this name, with those around it, is past the limit of %d bytes",
                              MAX_PAINT_NAME_BYTES);
        view->prefix = painting_join(painting, view->prefix, region->label.name, ".");
        return view->prefix != NULL;
    default: break;
    }
    return true;
}

static bool enter(RegionWalk *walk, const Region *region, RegionContext view) {
    if (++walk->nodes > MAX_REGION_NODES)
        return diag_error(walk->painting->diagnostics, walk->painting->root->span,
                          "written out, this layout is past the limit of %d regions",
                          MAX_REGION_NODES);
    WalkFrame frame = {{region, view, .site = walk->next_site}, view, .count = region->child_count};
    walk->next_site += region->kind == REGION_TILE;
    if (!find_inner_view(walk->painting, &frame) ||
        !walk->visitor->enter(walk->visitor->context, &frame.visit))
        return false;
    g_array_append_val(walk->frames, frame);
    return true;
}

static void bind_variable(Arena *arena, RegionContext *view, const KernelArgument *value) {
    view->bindings = arena_copy(arena, &(GeoBinding){view->bindings, value}, sizeof(GeoBinding));
}

static RegionContext view_of_copy(Painting *painting, const Replication *replication,
                                  RegionContext view, uint32_t copy) {
    Transform step = {.dx = copy * replication->dx,
                      .dy = replication->rows ? replication->rows[copy] : copy * replication->dy};
    view.transform = transform_compose(view.transform, step);
    for (uint32_t i = 0; i < replication->variable_count; i++)
        if (geo_variable_bit(painting, replication->variables[i]->key))
            bind_variable(painting->arena, &view, &replication->variables[i][copy]);
    if (!replication->variables) {
        KernelArgument index = {.key = replication_dimension(replication),
                                .text = arena_printf(painting->arena, "%u", copy)};
        bind_variable(painting->arena, &view, arena_copy(painting->arena, &index, sizeof index));
    }
    return view;
}

static bool step(RegionWalk *walk) {
    WalkFrame *frame = &g_array_index(walk->frames, WalkFrame, walk->frames->len - 1);
    const Region *region = frame->visit.region;
    if (frame->next == frame->count) {
        bool left = walk->visitor->leave(walk->visitor->context, &frame->visit);
        g_array_set_size(walk->frames, walk->frames->len - 1);
        return left;
    }
    uint32_t index = frame->next++;
    if (!frame->visit.unrolled) return enter(walk, region->children[index], frame->inner);
    walk->next_site = frame->visit.site;
    return enter(walk, region->children[0],
                 view_of_copy(walk->painting, &region->replication, frame->inner, index));
}

bool region_walk(Painting *painting, const RegionVisitor *visitor) {
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(WalkFrame));
    RegionWalk walk = {painting, visitor, .frames = frames};
    bool going = enter(&walk, painting->root, (RegionContext){.prefix = ""});
    while (going && frames->len) going = step(&walk);
    return going;
}
