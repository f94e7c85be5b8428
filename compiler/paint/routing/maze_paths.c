// Maze routing by negotiated congestion, as in PathFinder. Each path takes its cheapest route, even
// through nodes that are taken. Shared nodes then cost more, and the paths on them choose again,
// until none is shared.
#include "compiler/paint/routing/paths.h"

enum { MOST_ROUNDS = 200, WORK_TO_ENQUEUE = 300, HIGHEST_COST = 1 << 24 };

// A node is one color at one PE: twice the PE's index, plus 1 for the sink's color. A move from it
// goes out by a port; PORT_C stands for a swap to the other color.
typedef struct MazeNode {
    uint32_t search, cost; // the last search that reached it, and how cheaply
    uint16_t users, history;
    uint8_t move; // that led here
    bool closed;  // painted already, or the end of a path
} MazeNode;

typedef struct Maze {
    Paths *paths;
    Box box;
    MazeNode *states;
    GArray **candidates; // for each path its nodes, from the sink back
    uint32_t searches, round;
} Maze;

static uint32_t node_at(const Maze *maze, Point point, bool on_sink_color) {
    return 2 * (point.y * maze->box.right + point.x) +
           (on_sink_color && has_two_colors(maze->paths));
}

static Point point_of(const Maze *maze, uint32_t node) {
    return (Point){(int32_t)(node / 2 % maze->box.right), (int32_t)(node / 2 / maze->box.right)};
}

static uint32_t end_node(const Maze *maze, const PathEnd *end, guint path) {
    return node_at(maze, g_array_index(end->points, Point, path), end == &maze->paths->sink);
}

static uint32_t node_beyond(const Maze *maze, uint32_t node, Port move) {
    return move == PORT_C ? node ^ 1
                          : node_at(maze, point_beyond(point_of(maze, node), move, 1), node & 1);
}

static bool can_move(const Maze *maze, uint32_t node, Port move) {
    if (move == PORT_C) return has_two_colors(maze->paths);
    Point to = point_beyond(point_of(maze, node), move, 1);
    Box box = maze->box;
    return to.x >= box.left && to.x < box.right && to.y >= box.top && to.y < box.bottom;
}

static bool close_painted(Maze *maze, const Mark *mark) {
    Painting *painting = maze->paths->painting;
    bool on_sink_color = mark->route.color == maze->paths->sink.color,
         swaps = route_swaps(&mark->route.pattern.route);
    if (!on_sink_color && mark->route.color != maze->paths->source.color) return true;
    for (uint32_t i = 0; i < mark->count; i++) {
        Lattice lattice = g_array_index(painting->flat.lattices, Lattice, mark->first + i);
        uint32_t size = lattice_size(lattice);
        if (!painting_spend(painting, (int64_t)size * WORK_FOR_A_BYTE)) return false;
        for (uint32_t k = 0; k < size; k++) {
            uint32_t node = node_at(maze, lattice_point(lattice, k), on_sink_color);
            maze->states[node].closed = maze->states[node ^ swaps].closed = true;
        }
    }
    return true;
}

static bool close_nodes(Maze *maze) {
    const Paths *paths = maze->paths;
    const FlatLayout *flat = &paths->painting->flat;
    for (guint i = 0; i < paths->source.points->len; i++) {
        maze->states[end_node(maze, &paths->source, i)].closed = true;
        maze->states[end_node(maze, &paths->sink, i)].closed = true;
    }
    for (guint i = 0; i < flat->marks->len; i++)
        if (flat_mark(flat, i)->kind == MARK_ROUTE && !close_painted(maze, flat_mark(flat, i)))
            return false;
    return painting_spend(paths->painting, flat->marks->len);
}

// An A* search. Its frontier holds numbers that sort by estimated cost, and then by nearness to the
// goal.
typedef struct MazeSearch {
    Maze *maze;
    uint32_t start, goal;
    GSequence *frontier;
} MazeSearch;

enum { NODE_BITS = 25, DISTANCE_BITS = 13 };
_Static_assert(2 * MAX_MESH_SIDE * MAX_MESH_SIDE <= 1 << NODE_BITS, "a node fits in its bits");

static int by_priority(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    return (a > b) - (a < b);
}

static void reach(MazeSearch *search, uint32_t node, uint32_t cost, Port move) {
    Maze *maze = search->maze;
    MazeNode *state = &maze->states[node];
    if (state->search == maze->searches && state->cost <= cost) return;
    state->search = maze->searches;
    state->cost = cost;
    state->move = move;
    uint64_t distance = distance_between(point_of(maze, node), point_of(maze, search->goal));
    uint64_t priority = ((cost + distance) << DISTANCE_BITS | distance) << NODE_BITS | node;
    painting_spend(maze->paths->painting, WORK_TO_ENQUEUE);
    g_sequence_insert_sorted(search->frontier, GSIZE_TO_POINTER(priority), by_priority, NULL);
}

static void visit(MazeSearch *search, uint32_t node) {
    const Maze *maze = search->maze;
    for (Port move = 0; move < PORT_COUNT; move++) {
        if (!can_move(maze, node, move)) continue;
        uint32_t next = node_beyond(maze, node, move);
        const MazeNode *state = &maze->states[next];
        // A source's own rule takes its color from the processor, so no swap can do that too.
        bool barred = state->closed || (node == search->start && move == PORT_C);
        if (barred && next != search->goal) continue;
        uint64_t price = (1 + (uint64_t)state->history) * (1 + state->users * maze->round);
        reach(search, next, MIN(maze->states[node].cost + price, HIGHEST_COST), move);
    }
}

// Fills in `candidate`, unless there is none.
static bool find_cheapest(Maze *maze, guint path, GArray *candidate) {
    g_autoptr(GSequence) frontier = g_sequence_new(NULL);
    MazeSearch search = {maze, end_node(maze, &maze->paths->source, path),
                         end_node(maze, &maze->paths->sink, path), frontier};
    maze->searches++;
    reach(&search, search.start, 0, PORT_C);
    uint32_t node = search.start;
    while (node != search.goal) {
        if (g_sequence_is_empty(frontier) || !painting_spend(maze->paths->painting, 1))
            return false;
        GSequenceIter *best = g_sequence_get_begin_iter(frontier);
        node = GPOINTER_TO_SIZE(g_sequence_get(best)) % (1 << NODE_BITS);
        g_sequence_remove(best);
        visit(&search, node);
    }
    g_array_append_val(g_array_set_size(candidate, 0), node);
    while (node != search.start) {
        Port move = maze->states[node].move;
        node = node_beyond(maze, node, move == PORT_C ? move : port_opposite(move));
        g_array_append_val(candidate, node);
    }
    return true;
}

static void add_users(Maze *maze, const GArray *candidate, int change) {
    for (guint i = 0; i < candidate->len; i++)
        maze->states[g_array_index(candidate, uint32_t, i)].users += change;
}

// Whether the route shares any node. Those that it shares grow costlier for good.
static bool charge_for_sharing(Maze *maze, const GArray *candidate) {
    bool shares = false;
    for (guint i = 0; i < candidate->len; i++) {
        MazeNode *state = &maze->states[g_array_index(candidate, uint32_t, i)];
        if (state->users < 2) continue;
        state->history += state->history < UINT16_MAX;
        shares = true;
    }
    return shares;
}

static bool negotiate(Maze *maze) {
    for (maze->round = 1; maze->round <= MOST_ROUNDS; maze->round++) {
        bool settled = true;
        for (guint path = 0; path < maze->paths->source.points->len; path++) {
            GArray *candidate = maze->candidates[path];
            if (candidate->len && !charge_for_sharing(maze, candidate)) continue;
            settled = false;
            add_users(maze, candidate, -1);
            if (!find_cheapest(maze, path, candidate)) return false;
            add_users(maze, candidate, 1);
        }
        if (settled) return true;
    }
    return false;
}

// A segment for each PE that the route passes.
static void add_segments(const Maze *maze, const GArray *candidate) {
    const uint32_t *nodes = (uint32_t *)candidate->data;
    Port input = PORT_C;
    for (guint i = candidate->len; i--;) {
        bool swap = i && nodes[i - 1] == (nodes[i] ^ 1);
        i -= swap;
        Point here = point_of(maze, nodes[i]);
        Port output = i ? heading_to(here, point_of(maze, nodes[i - 1])) : PORT_C;
        Segment segment = {here, output, 1, nodes[i] & 1, input, output, swap};
        g_array_append_val(maze->paths->segments, segment);
        input = port_opposite(output);
    }
}

bool find_maze_paths(Paths *paths) {
    g_autoptr(Arena) scratch = arena_new();
    Box box = paths->painting->root->box;
    guint count = paths->source.points->len;
    Maze maze = {paths, box, ARENA_NEW(scratch, MazeNode, 2 * box.right * box.bottom),
                 .candidates = ARENA_NEW(scratch, GArray *, count)};
    for (guint i = 0; i < count; i++) maze.candidates[i] = arena_array(scratch, sizeof(uint32_t));
    if (!close_nodes(&maze) || !negotiate(&maze)) return false;
    g_array_set_size(paths->segments, 0);
    for (guint i = 0; i < count; i++) add_segments(&maze, maze.candidates[i]);
    return true;
}
