// Settles what the marks on each distinct PE come to, and reports those that conflict.
#include "compiler/paint/interner.h"
#include "compiler/paint/painting.h"

#include <stdlib.h>

// One end of a link: the marks on that PE and on the other, and the port between them.
typedef struct LinkEnd {
    const MarkSet *here, *beyond;
    Port port;
} LinkEnd;

static LinkEnd other_end(LinkEnd end) {
    return (LinkEnd){end.beyond, end.here, port_opposite(end.port)};
}

static bool region_ends(Painting *painting, uint32_t route, LinkEnd end) {
    if (!bsearch(&route, end.beyond->marks, end.beyond->count, sizeof route, compare_words))
        return true;
    for (uint32_t i = 0; i < end.here->count; i++) {
        const Mark *mark = flat_mark(&painting->flat, end.here->marks[i]);
        if (mark->kind == MARK_EDGE && mark->edge.of == route && mark->edge.side == end.port)
            return true;
    }
    return false;
}

static uint8_t *ports_of(Rule *rule, bool input) { return input ? &rule->inputs : &rule->outputs; }

static bool has_port(Rule rule, bool input, Port port) {
    return *ports_of(&rule, input) >> port & 1;
}

// The virtual color that a rule's wavelets are on, as they come in or as they go out.
static uint32_t color_on_link(const Mark *mark, int position, bool input) {
    return mark->route.color->virtual_color ^
           (input && mark->route.pattern.route.rules[position].swap);
}

static bool edge_drops_port(Painting *painting, uint32_t route, int position, bool input,
                            LinkEnd end) {
    return has_port(flat_mark(&painting->flat, route)->route.pattern.dropped[position], input,
                    end.port) &&
           region_ends(painting, route, end);
}

// Whether some rule takes (or sends) `virtual_color` at this end, whatever lies at the other.
static bool end_always_uses(Painting *painting, uint32_t virtual_color, bool input, LinkEnd end) {
    enum { WORK_FOR_A_MARK = 8 };
    if (!painting_spend(painting, (int64_t)end.here->count * WORK_FOR_A_MARK)) return true;
    for (uint32_t i = 0; i < end.here->count; i++) {
        const Mark *mark = flat_mark(&painting->flat, end.here->marks[i]);
        for (int k = 0; mark->kind == MARK_ROUTE && k < mark->route.pattern.route.positions; k++)
            if (color_on_link(mark, k, input) == virtual_color &&
                has_port(mark->route.pattern.route.rules[k], input, end.port) &&
                !edge_drops_port(painting, end.here->marks[i], k, input, end))
                return true;
    }
    return false;
}

// `|` drops a port at the edge of the painted region, unless the PE beyond holds the link's other
// end.
static bool port_is_used(Painting *painting, uint32_t route, int position, bool input,
                         LinkEnd end) {
    const Mark *mark = flat_mark(&painting->flat, route);
    return has_port(mark->route.pattern.route.rules[position], input, end.port) &&
           (!edge_drops_port(painting, route, position, input, end) ||
            end_always_uses(painting, color_on_link(mark, position, input), !input,
                            other_end(end)));
}

static LinkEnd own_end(const TileClass *tile, Port port) {
    return (LinkEnd){tile->around[PORT_C], tile->around[port], port};
}

// The route of the mark `index`, less the ports that it drops on this tile.
static Route route_on_tile(Painting *painting, const TileClass *tile, uint32_t index) {
    Route route = flat_mark(&painting->flat, index)->route.pattern.route;
    for (int position = 0; position < route.positions; position++)
        for (Port port = 0; port < PORT_C; port++)
            for (int input = 0; input < 2; input++)
                if (!port_is_used(painting, index, position, input, own_end(tile, port)))
                    *ports_of(&route.rules[position], input) &= ~(1 << port);
    return route;
}

// Adds the colors that the neighbour beyond `port` sends to the tile.
static void find_arrivals(Painting *painting, const TileClass *tile, Port port, GPtrArray *colors) {
    LinkEnd end = other_end(own_end(tile, port));
    for (uint32_t i = 0; i < end.here->count; i++) {
        const Mark *mark = flat_mark(&painting->flat, end.here->marks[i]);
        for (int k = 0; mark->kind == MARK_ROUTE && k < mark->route.pattern.route.positions; k++)
            if (port_is_used(painting, end.here->marks[i], k, false, end))
                g_ptr_array_add(colors, (Color *)mark->route.color);
    }
}

typedef struct TileResolver {
    Painting *painting;
    TileClass *tile;
    GArray *routes;      // of ColorRoute
    GPtrArray *arrivals; // of Color
    GHashTable *reported;
} TileResolver;

static const Mark *mark_at(const TileResolver *resolver, uint32_t index) {
    return flat_mark(&resolver->painting->flat, index);
}

// A mistake shows on many distinct PEs, but is told once, for the first.
static bool is_first_report(TileResolver *resolver, Span span) {
    return g_hash_table_add(resolver->reported, span.source->text + span.end);
}

static void report_conflict(TileResolver *resolver, const ColorRoute *earlier,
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

static void merge_route(TileResolver *resolver, ColorRoute *earlier, const ColorRoute *later) {
    bool joins_inputs = gains_an_input(&earlier->route, &later->route);
    if (earlier->color != later->color || !route_merge(&earlier->route, &later->route)) {
        if (is_first_report(resolver, later->span)) report_conflict(resolver, earlier, later);
    } else if (joins_inputs &&
               is_first_report(resolver, (Span){later->span.source, .end = later->span.start})) {
        Painting *painting = resolver->painting;
        diag_warning(painting->diagnostics, later->span, "this gives %s a second input at (%d, %d)",
                     color_title(painting, later->color), resolver->tile->first.x,
                     resolver->tile->first.y);
        diag_note(painting->diagnostics, earlier->span, "the first was painted here");
    }
}

static void check_swap(TileResolver *resolver, const Mark *mark) {
    const Color *color = mark->route.color;
    if (!route_swaps(&mark->route.pattern.route) || color->paired || color->pin != UNPINNED ||
        !is_first_report(resolver, mark->span))
        return;
    Painting *painting = resolver->painting;
    diag_error(painting->diagnostics, mark->span, "this rule swaps, but %s has no partner",
               color_title(painting, color));
    diag_hint(painting->diagnostics, "name the color that it reads with colorpair(region a b)");
}

static void add_route(TileResolver *resolver, uint32_t index) {
    const Mark *mark = mark_at(resolver, index);
    check_swap(resolver, mark);
    ColorRoute added = {mark->route.color, route_on_tile(resolver->painting, resolver->tile, index),
                        mark->span};
    for (guint i = 0; i < resolver->routes->len; i++) {
        ColorRoute *earlier = &g_array_index(resolver->routes, ColorRoute, i);
        if (earlier->color->virtual_color != added.color->virtual_color) continue;
        merge_route(resolver, earlier, &added);
        return;
    }
    g_array_append_val(resolver->routes, added);
}

static void add_code(TileResolver *resolver, const Mark **slot, const Mark *mark) {
    if (*slot && (*slot)->instance != mark->instance && is_first_report(resolver, mark->span)) {
        Diagnostics *diagnostics = resolver->painting->diagnostics;
        diag_error(diagnostics, mark->span,
                   "intersect at (%d, %d) between two regions with distinct code attached",
                   resolver->tile->first.x, resolver->tile->first.y);
        diag_note(diagnostics, (*slot)->span, "'%s' was attached here", (*slot)->instance->name);
    }
    *slot = *slot ?: mark;
}

static void check_bank_routes(TileResolver *resolver) {
    const TileClass *tile = resolver->tile;
    Painting *painting = resolver->painting;
    for (const ColorRoute *route = tile->routes; route < tile->routes + tile->route_count;
         route++) {
        uint32_t virtual_color = route->color->virtual_color;
        if (virtual_color < COLOR_COUNT && tile->message_colors >> virtual_color & 1 &&
            is_first_report(resolver, route->span))
            diag_error(painting->diagnostics, route->span,
                       "color %u carries messages at (%d, %d), so it cannot have a route there",
                       virtual_color, tile->first.x, tile->first.y);
    }
}

static void check_bank_sockets(TileResolver *resolver, const KernelInstance *instance) {
    const TileClass *tile = resolver->tile;
    for (uint32_t i = 0; i < argument_count(instance); i++) {
        const KernelArgument *argument = &instance->arguments[i];
        const Color *color = argument->color;
        if (color && color->of_bank && !(tile->message_colors >> color->pin & 1) &&
            is_first_report(resolver, argument->span))
            diag_warning(resolver->painting->diagnostics, argument->span,
                         "'%s' is bound to a message bank that mp() does not enable at (%d, %d)",
                         argument->key, tile->first.x, tile->first.y);
    }
}

static void resolve_marks(TileResolver *resolver) {
    TileClass *tile = resolver->tile;
    const MarkSet *own = tile->around[PORT_C];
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
    tile->code = code ? code->instance : NULL;
    tile->overlay = overlay ? overlay->instance : NULL;
    if (overlay && !code && is_first_report(resolver, overlay->span))
        diag_error(resolver->painting->diagnostics, overlay->span,
                   "codeunion needs code under it, but (%d, %d) has none", tile->first.x,
                   tile->first.y);
}

static void resolve_tile(TileResolver *resolver, TileClass *tile) {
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
    TileResolver resolver = {painting, .routes = arena_array(painting->arena, sizeof(ColorRoute)),
                             .arrivals = arena_list(painting->arena),
                             .reported = arena_table(painting->arena, NULL, NULL)};
    int errors = painting->diagnostics->errors;
    for (guint i = 0; i < painting->tiles->len && painting_spend(painting, 1); i++)
        resolve_tile(&resolver, &g_array_index(painting->tiles, TileClass, i));
    return painting->diagnostics->errors == errors;
}
