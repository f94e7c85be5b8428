// Automatic routing. The k-th source reaches the k-th sink in two straight legs: the first on the
// source's color, the second on the sink's. So the first leg of one path may cross the second of
// another.
#include "compiler/paint/painting.h"

#include <stdlib.h>

// PEs in a line that take one rule.
typedef struct Stretch {
    Point start;
    Port heading;
    uint32_t length;
    bool on_sink_color;
    Port input, output;
    bool swap;
} Stretch;

typedef struct End {
    const char *path;
    const Color *color;
    GArray *points;
} End;

typedef struct Router {
    Painting *painting;
    GHashTable *terminals; // paths to lists of them
    GHashTable *routed;    // the pairs of paths that are joined already
    uint8_t *taken;        // for each PE, a set of the two colors; all clear between attempts

    // The transport in hand.
    Span span;
    End source, sink;
    GArray *stretches;
} Router;

static Point point_beyond(Point point, Port heading, int distance) {
    return (Point){point.x + distance * port_dx(heading), point.y + distance * port_dy(heading)};
}

static int distance_between(Point a, Point b) { return abs(a.x - b.x) + abs(a.y - b.y); }

static Port heading_to(Point from, Point to) {
    if (from.x != to.x) return to.x > from.x ? PORT_R : PORT_L;
    return to.y == from.y ? PORT_C : to.y > from.y ? PORT_U : PORT_D;
}

static void add_stretch(Router *router, Stretch stretch) {
    if (stretch.length) g_array_append_val(router->stretches, stretch);
}

// The PEs after `from` and before `to`.
static void pass_between(Router *router, Point from, Point to, bool on_sink_color) {
    Port heading = heading_to(from, to);
    add_stretch(router,
                (Stretch){point_beyond(from, heading, 1), heading, distance_between(from, to) - 1,
                          on_sink_color, port_opposite(heading), heading, false});
}

static void add_path(Router *router, Point from, Point to, bool upright_first) {
    Point corner = upright_first ? (Point){from.x, to.y} : (Point){to.x, from.y};
    if (!distance_between(from, corner) || !distance_between(corner, to))
        corner = point_beyond(from, heading_to(from, to), 1);
    Port first = heading_to(from, corner), second = heading_to(corner, to);
    bool swap = router->source.color != router->sink.color;
    if (first != PORT_C) {
        add_stretch(router, (Stretch){from, first, 1, false, PORT_C, first, false});
        pass_between(router, from, corner, false);
    }
    Port arrival = first == PORT_C ? PORT_C : port_opposite(first);
    add_stretch(router, (Stretch){corner, second, 1, true, arrival, second, swap});
    if (second != PORT_C) {
        pass_between(router, corner, to, true);
        add_stretch(router, (Stretch){to, second, 1, true, port_opposite(second), PORT_C, false});
    }
}

static uint8_t *taken_at(const Router *router, Point point) {
    return &router->taken[point.y * router->painting->root->box.right + point.x];
}

// A router has one rule for each color, so two paths cannot use one color on the same PE.
static bool take_stretch(const Router *router, const Stretch *stretch, Point *meeting) {
    enum { SOURCE_COLOR = 1, SINK_COLOR = 2 };
    bool second = stretch->on_sink_color && router->source.color != router->sink.color;
    uint8_t colors = stretch->swap ? SOURCE_COLOR | SINK_COLOR : second ? SINK_COLOR : SOURCE_COLOR;
    for (uint32_t step = 0; step < stretch->length; step++) {
        *meeting = point_beyond(stretch->start, stretch->heading, (int)step);
        if (*taken_at(router, *meeting) & colors) return false;
        *taken_at(router, *meeting) |= colors;
    }
    return true;
}

static bool paths_meet(const Router *router, Point *meeting) {
    const Stretch *stretches = (Stretch *)router->stretches->data;
    bool meet = false;
    guint tried = 0;
    while (tried < router->stretches->len && !meet)
        meet = !take_stretch(router, &stretches[tried++], meeting);
    for (const Stretch *stretch = stretches; stretch < stretches + tried; stretch++) {
        painting_spend(router->painting, stretch->length);
        for (uint32_t step = 0; step < stretch->length; step++)
            *taken_at(router, point_beyond(stretch->start, stretch->heading, (int)step)) = 0;
    }
    return meet;
}

static bool find_paths(Router *router) {
    const Point *sources = (Point *)router->source.points->data;
    const Point *sinks = (Point *)router->sink.points->data;
    guint count = router->source.points->len;
    // Leaving at right angles to the line of sources keeps clear of them.
    bool in_a_column = count > 1 && sources[0].x == sources[count - 1].x;
    Point meetings[2];
    for (int attempt = 0; attempt < 2; attempt++) {
        g_array_set_size(router->stretches, 0);
        for (guint i = 0; i < count; i++)
            add_path(router, sources[i], sinks[i], in_a_column == attempt);
        if (!paths_meet(router, &meetings[attempt])) return true;
    }
    Diagnostics *diagnostics = router->painting->diagnostics;
    diag_error(diagnostics, router->span, "two paths from %s to %s need the same color at (%d, %d)",
               router->source.path, router->sink.path, meetings[0].x, meetings[0].y);
    diag_hint(diagnostics,
              router->source.color == router->sink.color
                  ? "paths can cross if the two terminals have different colors"
                  : "a path turns once, so a row can feed a column, or the row facing it");
    return false;
}

static int rule_key(const Stretch *stretch) {
    return stretch->on_sink_color << 7 | stretch->swap << 6 | stretch->input << 3 | stretch->output;
}

static int by_rule(const void *a, const void *b) { return rule_key(a) - rule_key(b); }

// Stretches with the same rule share a mark, so that their PEs can share a type.
static void mark_paths(Router *router) {
    Plan *plan = &router->painting->plan;
    g_array_sort(router->stretches, by_rule);
    const Stretch *stretches = (Stretch *)router->stretches->data;
    for (const Stretch *stretch = stretches; stretch < stretches + router->stretches->len;
         stretch++) {
        if (stretch == stretches || by_rule(stretch - 1, stretch)) {
            Rule rule = {1 << stretch->input, 1 << stretch->output, stretch->swap};
            const End *end = stretch->on_sink_color ? &router->sink : &router->source;
            Mark mark = {MARK_ROUTE, router->span, plan->lattices->len,
                         .route = {end->color, {.route = {{rule}, .positions = 1}}}};
            g_array_append_val(plan->marks, mark);
        }
        Repeat along = {.count = stretch->length,
                        .dx = port_dx(stretch->heading),
                        .dy = port_dy(stretch->heading)};
        Lattice lattice = {stretch->start.x, stretch->start.y,
                           arena_copy(router->painting->arena, &along, sizeof along)};
        g_array_append_val(plan->lattices, lattice);
        g_array_index(plan->marks, Mark, plan->marks->len - 1).count++;
    }
}

static bool add_terminal(Router *router, End *end, const Terminal *terminal) {
    enum { WORK_FOR_A_PATH = 1000 };
    Painting *painting = router->painting;
    if (end->color && end->color != terminal->color)
        return diag_error(painting->diagnostics, terminal->span,
                          "another terminal %s has a different color", terminal->path);
    if (!painting_spend(painting, WORK_FOR_A_BYTE)) return false;
    end->path = terminal->path;
    end->color = terminal->color;
    for (uint32_t i = 0; i < terminal->count; i++) {
        Lattice lattice = g_array_index(painting->plan.lattices, Lattice, terminal->first + i);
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
static bool find_end(Router *router, End *end, const char *prefix, const char *path) {
    GArray *terminals = router->painting->plan.terminals;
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

static bool route_transport(Router *router, const Transport *transport) {
    Painting *painting = router->painting;
    const Region *region = transport->region;
    End *source = &router->source, *sink = &router->sink;
    router->span = region->span;
    *source = (End){.points = g_array_set_size(source->points, 0)};
    *sink = (End){.points = g_array_set_size(sink->points, 0)};
    if (!find_end(router, source, transport->prefix, region->transport.from) ||
        !find_end(router, sink, transport->prefix, region->transport.to))
        return false;
    if (!g_hash_table_add(router->routed, g_strconcat(source->path, " ", sink->path, NULL)))
        return true;
    if (source->points->len != sink->points->len)
        return diag_error(painting->diagnostics, region->span, "%s has %u PEs, but %s has %u",
                          source->path, source->points->len, sink->path, sink->points->len);
    if (!find_paths(router)) return false;
    mark_paths(router);
    Pairing pairing = {{source->color, sink->color}, region->span};
    if (source->color != sink->color) g_array_append_val(painting->plan.pairings, pairing);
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
    const GArray *transports = painting->plan.transports;
    if (!transports->len) return true;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GHashTable) routed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Box box = painting->root->box;
    Router router = {.painting = painting,
                     .terminals = terminals_by_path(painting->plan.terminals, scratch),
                     .routed = routed,
                     .taken = ARENA_NEW(scratch, uint8_t, box.right * box.bottom),
                     .source.points = arena_array(scratch, sizeof(Point)),
                     .sink.points = arena_array(scratch, sizeof(Point)),
                     .stretches = arena_array(scratch, sizeof(Stretch))};
    for (guint i = 0; i < transports->len; i++)
        if (!route_transport(&router, &g_array_index(transports, Transport, i))) return false;
    return painting_spend(painting, 0);
}
