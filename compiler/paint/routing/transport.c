// Automatic routing: finds the terminals of each transport, and marks the paths between them.
#include "compiler/paint/routing/paths.h"

typedef struct TransportRouter {
    Painting *painting;
    GHashTable *terminals; // paths to lists of them
    GHashTable *routed;    // the pairs of paths that are joined already

    // The transport in hand.
    Span span;
    Paths paths;
} TransportRouter;

static bool find_paths(TransportRouter *router) {
    Paths *paths = &router->paths;
    Diagnostics *diagnostics = router->painting->diagnostics;
    Point meeting;
    if (find_l_shaped_paths(paths, &meeting) || find_maze_paths(paths)) return true;
    diag_error(
        diagnostics, router->span,
        "two paths from %s to %s need the same color at (%d, %d), and no way round was found",
        paths->source.path, paths->sink.path, meeting.x, meeting.y);
    diag_hint(diagnostics, has_two_colors(paths)
                               ? "leave more PEs around the terminals; a bare rect adds them"
                               : "paths can cross if the two terminals have different colors");
    return false;
}

static int rule_key(const Segment *segment) {
    return segment->on_sink_color << 7 | segment->swap << 6 | segment->input << 3 | segment->output;
}

static int by_rule(const void *a, const void *b) { return rule_key(a) - rule_key(b); }

// Segments with the same rule share a mark, so that their PEs can share a type.
static void mark_paths(TransportRouter *router) {
    FlatLayout *flat = &router->painting->flat;
    g_array_sort(router->paths.segments, by_rule);
    const Segment *segments = (Segment *)router->paths.segments->data;
    for (const Segment *segment = segments; segment < segments + router->paths.segments->len;
         segment++) {
        if (segment == segments || by_rule(segment - 1, segment)) {
            Rule rule = {1 << segment->input, 1 << segment->output, segment->swap};
            const PathEnd *end =
                segment->on_sink_color ? &router->paths.sink : &router->paths.source;
            Mark mark = {MARK_ROUTE, router->span, flat->lattices->len,
                         .route = {end->color, {.route = {{rule}, .positions = 1}}}};
            g_array_append_val(flat->marks, mark);
        }
        Repeat along = {.count = segment->length,
                        .dx = port_dx(segment->heading),
                        .dy = port_dy(segment->heading)};
        Lattice lattice = {segment->start.x, segment->start.y,
                           arena_copy(router->painting->arena, &along, sizeof along)};
        g_array_append_val(flat->lattices, lattice);
        g_array_index(flat->marks, Mark, flat->marks->len - 1).count++;
    }
}

static bool add_terminal(TransportRouter *router, PathEnd *end, const Terminal *terminal) {
    enum { WORK_FOR_A_PATH = 1000 };
    Painting *painting = router->painting;
    if (end->color && end->color != terminal->color)
        return diag_error(painting->diagnostics, terminal->span,
                          "another terminal %s has a different color", terminal->path);
    if (!painting_spend(painting, WORK_FOR_A_BYTE)) return false;
    end->path = terminal->path;
    end->color = terminal->color;
    for (uint32_t i = 0; i < terminal->count; i++) {
        Lattice lattice = g_array_index(painting->flat.lattices, Lattice, terminal->first + i);
        uint32_t size = lattice_size(lattice);
        if (size > MAX_TERMINAL_PES - end->points->len)
            return diag_error(painting->diagnostics, terminal->span,
                              "this terminal is past the limit of %d PEs", MAX_TERMINAL_PES);
        if (!painting_spend(painting, (int64_t)size * WORK_FOR_A_PATH)) return false;
        for (uint32_t k = 0; k < size; k++) {
            Point point = lattice_point(lattice, k);
            g_array_append_val(end->points, point);
        }
    }
    return true;
}

// A path is tried within the names around the transport, innermost first.
static bool find_end(TransportRouter *router, PathEnd *end, const char *prefix, const char *path) {
    GArray *terminals = router->painting->flat.terminals;
    Suggestion suggestion = {.wanted = path};
    for (int length = (int)strlen(prefix); length >= 0 && !end->path; length--) {
        if (length && prefix[length - 1] != '.') continue;
        g_autofree char *whole = g_strdup_printf("%.*s%s", length, prefix, path);
        if (!painting_spend(router->painting, (int64_t)strlen(whole) * WORK_FOR_A_BYTE))
            return false;
        const GPtrArray *found = g_hash_table_lookup(router->terminals, whole);
        for (guint i = 0; found && i < found->len; i++)
            if (!add_terminal(router, end, found->pdata[i])) return false;
    }
    if (end->path) return true;
    for (guint i = 0; i < terminals->len; i++)
        suggestion_offer(&suggestion, g_array_index(terminals, Terminal, i).path);
    Diagnostics *diagnostics = router->painting->diagnostics;
    diag_error(diagnostics, router->span, "the layout has no terminal %s", path);
    diag_suggest(diagnostics, &suggestion);
    if (!suggestion.best)
        diag_hint(diagnostics, "call terminal, then name, and union the region in");
    return false;
}

static bool route_transport(TransportRouter *router, const Transport *transport) {
    Painting *painting = router->painting;
    const Region *region = transport->region;
    PathEnd *source = &router->paths.source, *sink = &router->paths.sink;
    router->span = region->span;
    *source = (PathEnd){.points = g_array_set_size(source->points, 0)};
    *sink = (PathEnd){.points = g_array_set_size(sink->points, 0)};
    if (!find_end(router, source, transport->prefix, region->transport.from) ||
        !find_end(router, sink, transport->prefix, region->transport.to))
        return false;
    if (!g_hash_table_add(router->routed, g_strconcat(source->path, " ", sink->path, NULL)))
        return true;
    if (source->points->len != sink->points->len)
        return diag_error(painting->diagnostics, region->span, "%s has %u PEs, but %s has %u",
                          source->path, source->points->len, sink->path, sink->points->len);
    if (!source->points->len) return true;
    if (!find_paths(router)) return false;
    mark_paths(router);
    Pairing pairing = {{source->color, sink->color}, region->span};
    if (source->color != sink->color) g_array_append_val(painting->flat.pairings, pairing);
    return true;
}

static GHashTable *terminals_by_path(const GArray *terminals, Arena *arena) {
    GHashTable *table = arena_table(arena, g_str_hash, g_str_equal);
    for (guint i = 0; i < terminals->len; i++) {
        Terminal *terminal = &g_array_index(terminals, Terminal, i);
        GPtrArray *namesakes = g_hash_table_lookup(table, terminal->path) ?: arena_list(arena);
        g_ptr_array_add(namesakes, terminal);
        g_hash_table_insert(table, (char *)terminal->path, namesakes);
    }
    return table;
}

bool route_transports(Painting *painting) {
    const GArray *transports = painting->flat.transports;
    if (!transports->len) return true;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GHashTable) routed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Box box = painting->root->box;
    TransportRouter router = {
        .painting = painting,
        .terminals = terminals_by_path(painting->flat.terminals, scratch),
        .routed = routed,
        .paths = {.painting = painting,
                  .taken = ARENA_NEW(scratch, uint8_t, box.right * box.bottom),
                  .source.points = arena_array(scratch, sizeof(Point)),
                  .sink.points = arena_array(scratch, sizeof(Point)),
                  .segments = arena_array(scratch, sizeof(Segment))}};
    for (guint i = 0; i < transports->len; i++)
        if (!route_transport(&router, &g_array_index(transports, Transport, i))) return false;
    return painting_spend(painting, 0);
}
