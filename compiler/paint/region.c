#include "compiler/paint/region.h"

Box box_join(Box a, Box b) {
    if (box_is_empty(a) || box_is_empty(b)) return box_is_empty(a) ? b : a;
    return (Box){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                 MAX(a.bottom, b.bottom)};
}

Box box_transformed(Box box, Transform transform) {
    if (box_is_empty(box)) return (Box){0};
    int64_t left = transform.dx + (transform.flip_x ? 1 - box.right : box.left);
    int64_t top = transform.dy + (transform.flip_y ? 1 - box.bottom : box.top);
    return (Box){left, top, left + box.right - box.left, top + box.bottom - box.top};
}

Transform transform_compose(Transform outer, Transform inner) {
    return (Transform){outer.dx + (outer.flip_x ? -inner.dx : inner.dx),
                       outer.dy + (outer.flip_y ? -inner.dy : inner.dy),
                       outer.flip_x != inner.flip_x, outer.flip_y != inner.flip_y};
}

static Box replicated_box(Box box, const Replication *replication) {
    if (replication->count == 0) return (Box){0};
    if (!replication->rows) {
        int64_t last = replication->count - 1;
        Transform to_last = {.dx = last * replication->dx, .dy = last * replication->dy};
        return box_join(box, box_transformed(box, to_last));
    }
    Box all = {0};
    for (uint32_t i = 0; i < replication->count; i++)
        all = box_join(all, box_transformed(box, (Transform){.dy = replication->rows[i]}));
    return all;
}

const Region *region_new(Arena *arena, Region model, const Region *const *children,
                         uint32_t count) {
    Region *region = arena_copy(arena, &model, sizeof model);
    region->child_count = count;
    region->children = arena_copy(arena, children, count * sizeof(Region *));
    region->bound_variables = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        region->box = box_join(region->box, children[i]->box);
        region->free_variables |= children[i]->free_variables;
        region->bound_variables &= children[i]->bound_variables;
        region->code = region->code ?: children[i]->code;
        region->overlay = region->overlay ?: children[i]->overlay;
    }
    switch (region->kind) {
    case REGION_TILE:
        region->box = (Box){0, 0, 1, 1};
        region->bound_variables = 0;
        break;
    case REGION_MOVE: region->box = box_transformed(region->box, region->move); break;
    case REGION_REPLICATE:
        region->box = replicated_box(region->box, &region->replication);
        region->free_variables &= ~region->replication.binds;
        region->bound_variables |= region->replication.binds;
        break;
    case REGION_CODE:
        *(region->attached.overlay ? &region->overlay : &region->code) = region;
        region->free_variables |= region->attached.geo_variables & ~region->bound_variables;
        break;
    default: break;
    }
    if (box_is_empty(region->box)) region->code = region->overlay = NULL;
    return region;
}

const char *replication_dimension(const Replication *replication) {
    return replication->dimension ?: replication->dx ? "x" : "y";
}
