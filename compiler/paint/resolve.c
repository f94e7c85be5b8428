// Settles what the marks on each distinct PE come to, and reports those that conflict.
#include "compiler/paint/links.h"

typedef struct Resolver {
    Painting *painting;
    Tile *tile;
    GArray *routes;      // of ColorRoute
    GPtrArray *arrivals; // of Color
    GHashTable *reported;
} Resolver;

static const Mark *mark_at(const Resolver *resolver, uint32_t index) {
    return plan_mark(&resolver->painting->plan, index);
}

// A mistake shows on many distinct PEs, but is told once, for the first.
static bool is_news(Resolver *resolver, Span span) {
    return g_hash_table_add(resolver->reported, span.source->text + span.end);
}

static void report_conflict(Resolver *resolver, const ColorRoute *earlier,
                            const ColorRoute *later) {
    Painting *painting = resolver->painting;
    Point at = resolver->tile->first;
    g_autoptr(GString) first = g_string_new(NULL), second = g_string_new(NULL);
    route_append(first, &earlier->route);
    route_append(second, &later->route);
    if (earlier->color == later->color)
        diag_error(painting->diagnostics, later->span, "%s cannot be both %s and %s at (%d, %d)",
                   color_title(painting, later->color), first->str, second->str, at.x, at.y);
    else
        diag_error(painting->diagnostics, later->span,
                   "%s and %s meet at (%d, %d), but colorpair gives them the same number",
                   color_title(painting, earlier->color), color_title(painting, later->color), at.x,
                   at.y);
    diag_note(painting->diagnostics, earlier->span, "%s was painted here", first->str);
}

static bool gains_an_input(const Route *route, const Route *other) {
    for (int i = 0; i < SWITCH_POSITIONS; i++)
        if (route->rules[i].inputs && (other->rules[i].inputs & ~route->rules[i].inputs))
            return true;
    return false;
}

static void merge_route(Resolver *resolver, ColorRoute *earlier, const ColorRoute *later) {
    bool joins_inputs = gains_an_input(&earlier->route, &later->route);
    if (earlier->color != later->color || !route_merge(&earlier->route, &later->route)) {
        if (is_news(resolver, later->span)) report_conflict(resolver, earlier, later);
    } else if (joins_inputs &&
               is_news(resolver, (Span){later->span.source, .end = later->span.start})) {
        Painting *painting = resolver->painting;
        diag_warning(painting->diagnostics, later->span, "this gives %s a second input at (%d, %d)",
                     color_title(painting, later->color), resolver->tile->first.x,
                     resolver->tile->first.y);
        diag_note(painting->diagnostics, earlier->span, "the first was painted here");
    }
}

static void check_swap(Resolver *resolver, const Mark *mark) {
    const Color *color = mark->route.color;
    if (!route_swaps(&mark->route.pattern.route) || color->paired || color->pin != UNPINNED ||
        !is_news(resolver, mark->span))
        return;
    Painting *painting = resolver->painting;
    diag_error(painting->diagnostics, mark->span, "this rule swaps, but %s has no partner",
               color_title(painting, color));
    diag_hint(painting->diagnostics, "name the color that it reads with colorpair(region a b)");
}

static void add_route(Resolver *resolver, uint32_t index) {
    const Mark *mark = mark_at(resolver, index);
    check_swap(resolver, mark);
    ColorRoute added = {mark->route.color, route_on_tile(resolver->painting, resolver->tile, index),
                        mark->span};
    for (guint i = 0; i < resolver->routes->len; i++) {
        ColorRoute *earlier = &g_array_index(resolver->routes, ColorRoute, i);
        if (earlier->color->channel != added.color->channel) continue;
        merge_route(resolver, earlier, &added);
        return;
    }
    g_array_append_val(resolver->routes, added);
}

static void add_code(Resolver *resolver, const Mark **slot, const Mark *mark) {
    if (*slot && (*slot)->program != mark->program && is_news(resolver, mark->span)) {
        Diagnostics *diagnostics = resolver->painting->diagnostics;
        diag_error(diagnostics, mark->span,
                   "intersect at (%d, %d) between two regions with distinct code attached",
                   resolver->tile->first.x, resolver->tile->first.y);
        diag_note(diagnostics, (*slot)->span, "'%s' was attached here", (*slot)->program->name);
    }
    *slot = *slot ?: mark;
}

static void check_bank_routes(Resolver *resolver) {
    const Tile *tile = resolver->tile;
    Painting *painting = resolver->painting;
    for (const ColorRoute *route = tile->routes; route < tile->routes + tile->route_count;
         route++) {
        uint32_t channel = route->color->channel;
        if (channel < COLOR_COUNT && tile->message_colors >> channel & 1 &&
            is_news(resolver, route->span))
            diag_error(painting->diagnostics, route->span,
                       "color %u carries messages at (%d, %d), so it cannot have a route there",
                       channel, tile->first.x, tile->first.y);
    }
}

static void check_bank_sockets(Resolver *resolver, const Program *program) {
    const Tile *tile = resolver->tile;
    for (uint32_t i = 0; i < argument_count(program); i++) {
        const Argument *argument = &program->arguments[i];
        const Color *color = argument->color;
        if (color && color->of_bank && !(tile->message_colors >> color->pin & 1) &&
            is_news(resolver, argument->span))
            diag_warning(resolver->painting->diagnostics, argument->span,
                         "'%s' is bound to a message bank that mp() does not enable at (%d, %d)",
                         argument->key, tile->first.x, tile->first.y);
    }
}

static void resolve_marks(Resolver *resolver) {
    Tile *tile = resolver->tile;
    const Cover *own = tile->around[PORT_C];
    const Mark *code = NULL, *overlay = NULL;
    for (uint32_t i = 0; i < own->count; i++) {
        const Mark *mark = mark_at(resolver, own->marks[i]);
        switch (mark->kind) {
        case MARK_CODE: add_code(resolver, &code, mark); break;
        case MARK_OVERLAY: add_code(resolver, &overlay, mark); break;
        case MARK_ROUTE: add_route(resolver, own->marks[i]); break;
        case MARK_MESSAGES:
            tile->message_colors |= ((1 << BANK_COLORS) - 1)
                                    << (FIRST_BANK_COLOR + mark->bank * BANK_COLORS);
            break;
        case MARK_EDGE: break;
        }
    }
    tile->code = code ? code->program : NULL;
    tile->overlay = overlay ? overlay->program : NULL;
    if (overlay && !code && is_news(resolver, overlay->span))
        diag_error(resolver->painting->diagnostics, overlay->span,
                   "codeunion needs code under it, but (%d, %d) has none", tile->first.x,
                   tile->first.y);
}

static void resolve_tile(Resolver *resolver, Tile *tile) {
    Arena *arena = resolver->painting->arena;
    GArray *routes = g_array_set_size(resolver->routes, 0);
    GPtrArray *arrivals = resolver->arrivals;
    g_ptr_array_set_size(arrivals, 0);
    resolver->tile = tile;
    resolve_marks(resolver);
    for (Port port = 0; port < PORT_C; port++)
        find_arrivals(resolver->painting, tile, port, arrivals);
    tile->route_count = routes->len;
    tile->routes = arena_copy(arena, routes->data, routes->len * sizeof(ColorRoute));
    tile->arrival_count = arrivals->len;
    tile->arrivals = arena_copy(arena, arrivals->pdata, arrivals->len * sizeof(Color *));
    check_bank_routes(resolver);
    check_bank_sockets(resolver, tile->code);
    check_bank_sockets(resolver, tile->overlay);
    int64_t arguments = argument_count(tile->code) + argument_count(tile->overlay);
    painting_spend(resolver->painting,
                   (int64_t)routes->len * tile->around[PORT_C]->count + arguments);
}

bool resolve_tiles(Painting *painting) {
    Resolver resolver = {painting, .routes = arena_array(painting->arena, sizeof(ColorRoute)),
                         .arrivals = arena_list(painting->arena),
                         .reported = arena_table(painting->arena, NULL, NULL)};
    int errors = painting->diagnostics->errors;
    for (guint i = 0; i < painting->tiles->len && painting_spend(painting, 1); i++)
        resolve_tile(&resolver, &g_array_index(painting->tiles, Tile, i));
    return painting->diagnostics->errors == errors;
}
