// The builtins that make, move and copy regions.
#include "compiler/paint/language/builtins.h"

enum { ALONG_X, ALONG_Y };

static bool is_offset(Call *call, const PaintValue *value) {
    return value_in_range(call->evaluator, value, "an offset", -MAX_COORDINATE, MAX_COORDINATE);
}

static bool is_count(Call *call, const PaintValue *value, const char *what) {
    return value_in_range(call->evaluator, value, what, 0, MAX_MESH_SIDE);
}

// Leaves the name alone if the call has no such argument.
static bool name_dimension(Call *call, uint32_t index, Replication *replication) {
    if (index >= call->count) return true;
    replication->dimension = call->arguments[index].text;
    return is_map_word(call, &call->arguments[index]);
}

static bool move(Call *call, const Region *region, Transform transform) {
    return call_returns(call, (Region){.kind = REGION_MOVE, .move = transform}, &region, 1);
}

static bool move_by(Call *call, const Region *region, const PaintValue offsets[2]) {
    return is_offset(call, &offsets[0]) && is_offset(call, &offsets[1]) &&
           move(call, region, (Transform){.dx = offsets[0].integer, .dy = offsets[1].integer});
}

static bool replicate(Call *call, const Region *region, Replication replication) {
    replication.binds = variables_bound_by(call->evaluator->painting, &replication);
    Region model = {.kind = REGION_REPLICATE, .replication = replication};
    return call_returns(call, model, &region, 1);
}

static bool tile(Call *call) {
    return call_returns(call, (Region){.kind = REGION_TILE}, NULL, 0) &&
           (call->count == 0 || move_by(call, call->result.region, call->arguments));
}

static bool rect(Call *call) {
    const PaintValue *width = &call->arguments[2], *height = &call->arguments[3];
    if (!is_count(call, width, "a width") || !is_count(call, height, "a height")) return false;
    Replication row = {.count = width->integer, .dx = 1};
    Replication rows = {.count = height->integer, .dy = 1};
    return name_dimension(call, 4, &row) && name_dimension(call, 5, &rows) && tile(call) &&
           replicate(call, call->result.region, row) && replicate(call, call->result.region, rows);
}

static bool place(Call *call) {
    return move_by(call, call->arguments[0].region, &call->arguments[1]);
}

static bool flip(Call *call) {
    const Region *region = call->arguments[0].region;
    Box box = region->box;
    return move(call, region,
                call->variant == ALONG_X
                    ? (Transform){.dx = box.left + box.right - 1, .flip_x = true}
                    : (Transform){.dy = box.top + box.bottom - 1, .flip_y = true});
}

static bool unite(Call *call) {
    g_autofree const Region **parts = g_new(const Region *, call->count);
    for (uint32_t i = 0; i < call->count; i++) parts[i] = call->arguments[i].region;
    return call_returns(call, (Region){.kind = REGION_UNION}, parts, call->count);
}

// The first region that has PEs stays where it is, and the others' boxes abut it.
static bool stack(Call *call) {
    g_autofree const Region **parts = g_new(const Region *, call->count);
    Box taken = {0};
    for (uint32_t i = 0; i < call->count; i++) {
        parts[i] = call->arguments[i].region;
        Box box = parts[i]->box;
        if (!box_is_empty(taken) && !box_is_empty(box)) {
            Transform beside = {.dx = taken.right - box.left},
                      below = {.dy = taken.bottom - box.top};
            if (!move(call, parts[i], call->variant == ALONG_X ? beside : below)) return false;
            parts[i] = call->result.region;
        }
        taken = box_join(taken, parts[i]->box);
    }
    return call_returns(call, (Region){.kind = REGION_UNION}, parts, call->count);
}

static bool stack_copies(Call *call) {
    const PaintValue *arguments = call->arguments;
    if (!is_count(call, &arguments[1], "a count") ||
        (call->count > 2 && !is_offset(call, &arguments[2])))
        return false;
    Box box = arguments[0].region->box;
    int64_t gap = call->count > 2 ? arguments[2].integer : 0;
    Replication copies = {.count = arguments[1].integer};
    if (call->variant == ALONG_X) copies.dx = box.right - box.left + gap;
    if (call->variant == ALONG_Y) copies.dy = box.bottom - box.top + gap;
    return name_dimension(call, 3, &copies) && replicate(call, arguments[0].region, copies);
}

static bool rep(Call *call) {
    const PaintValue *arguments = call->arguments;
    if (!is_count(call, &arguments[2], "a count") || !is_offset(call, &arguments[3]) ||
        !is_offset(call, &arguments[4]))
        return false;
    Replication copies = {
        .count = arguments[2].integer, .dx = arguments[3].integer, .dy = arguments[4].integer};
    return name_dimension(call, 1, &copies) && replicate(call, arguments[0].region, copies);
}

// The value that each of `count` copies gives one geo-variable, or NULL.
static const KernelArgument *variable_values(Call *call, const PaintValue *list, uint32_t count) {
    Evaluator *evaluator = call->evaluator;
    if (!value_expect(evaluator, list, VALUE_LIST) ||
        !evaluator_spend(evaluator, count + 1, list->span))
        return NULL;
    if (list->count != count) {
        diag_error(evaluator->diagnostics, list->span, "@%s has %u values for %u copies", list->key,
                   list->count, count);
        return NULL;
    }
    KernelArgument *values = ARENA_NEW(evaluator->arena, KernelArgument, MAX(count, 1));
    values->key = list->key; // is read even with no copies
    for (uint32_t i = 0; i < count; i++) {
        values[i].key = list->key;
        if (!argument_from_value(evaluator, &list->items[i], &values[i])) return NULL;
    }
    return values;
}

// Spaces the copies from the first one's row, which it returns in `*top`.
static bool space_rows(Call *call, const PaintValue *list, Replication *copies, int64_t *top) {
    if (!evaluator_spend(call->evaluator, list->count, list->span)) return false;
    int64_t *rows = ARENA_NEW(call->evaluator->arena, int64_t, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        if (!is_offset(call, &list->items[i])) return false;
        if (i == 0) *top = list->items[0].integer;
        rows[i] = list->items[i].integer - *top;
        if (i == 1) copies->dy = rows[1];
        if (rows[i] != i * copies->dy) copies->rows = rows;
    }
    return true;
}

static bool arrayplace(Call *call) {
    const PaintValue *rows = &call->arguments[1], *dictionary = &call->arguments[2];
    uint32_t variable_count = call->count > 2 ? dictionary->count : 0;
    const KernelArgument **variables =
        ARENA_NEW(call->evaluator->arena, const KernelArgument *, variable_count);
    Replication copies = {
        .count = rows->count, .variable_count = variable_count, .variables = variables};
    int64_t top = 0;
    if (!space_rows(call, rows, &copies, &top)) return false;
    for (uint32_t i = 0; i < variable_count; i++)
        if (!(variables[i] = variable_values(call, &dictionary->items[i], rows->count)))
            return false;
    return replicate(call, call->arguments[0].region, copies) &&
           move(call, call->result.region, (Transform){.dy = top});
}

const Builtin geometry_builtins[] = {
    {"tile", "|ii", "tile() or tile(x y)", tile, 0},
    {"rect", "iiii|ss", "rect(x y width height) or rect(x y width height 'xdim 'ydim)", rect, 0},
    {"union", "|r*", "union(region ...)", unite, 0},
    {"place", "rii", "place(region dx dy)", place, 0},
    {"hstack", "|r*", "hstack(region ...)", stack, ALONG_X},
    {"vstack", "|r*", "vstack(region ...)", stack, ALONG_Y},
    {"hstackrep", "ri|i|s", "hstackrep(region count [gap ['dim]])", stack_copies, ALONG_X},
    {"vstackrep", "ri|i|s", "vstackrep(region count [gap ['dim]])", stack_copies, ALONG_Y},
    {"rep", "rsiii", "rep(region 'dim count dx dy)", rep, 0},
    {"hflip", "r", "hflip(region)", flip, ALONG_X},
    {"vflip", "r", "vflip(region)", flip, ALONG_Y},
    {"arrayplace", "rl|d", "arrayplace(region rows [name:values ...])", arrayplace, 0},
    {0},
};
