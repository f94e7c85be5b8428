// Random layouts against a plain painter, which keeps a list of what is on every PE; and random
// color problems against trying every numbering.
#include "compiler/paint/color_solver.h"
#include "tests/unit/paint_support.h"

enum {
    LAYOUTS = 600,
    PROBLEMS = 400,
    COLORS = 4,
    SIDE = 64,
    MOST_SPOTS = 1500,
    BARE = -1,
    NO_ID = -1
};

// One thing on one PE: a rule, a kernel, or just the PE. Colors 0 and 1 are a pair, as are 2 and 3.
typedef struct Spot {
    int x, y, id, color;
    Rule rule, dropped; // `dropped` holds the barred ports at which the painted region ends
} Spot;

typedef struct Shape {
    GArray *spots;
    char *text;
    bool has_code, has_bars;
} Shape;

typedef struct Dice {
    GRand *random;
    Arena *arena;
    Rule inputs[COLORS]; // mostly the same for a color, so that most layouts have no conflict
} Dice;

#define EACH_SPOT(spot, shape)                                                                     \
    for (Spot *spot = (Spot *)(shape).spots->data, *spot##_end = spot + (shape).spots->len;        \
         spot < spot##_end; spot++)

static int roll(Dice *dice, int sides) { return g_rand_int_range(dice->random, 0, sides); }

static Shape shape_new(Dice *dice, char *text) {
    GArray *spots = g_array_sized_new(false, false, sizeof(Spot), 1);
    return (Shape){arena_own(dice->arena, spots, (GDestroyNotify)g_array_unref), .text = text};
}

static Box bounds(Shape shape) {
    Box box = {0};
    EACH_SPOT (spot, shape) box = box_join(box, (Box){spot->x, spot->y, spot->x + 1, spot->y + 1});
    return box;
}

static void add_moved(Shape *into, Shape from, int64_t dx, int64_t dy) {
    EACH_SPOT (spot, from) {
        Spot moved = *spot;
        moved.x += (int)dx;
        moved.y += (int)dy;
        g_array_append_val(into->spots, moved);
    }
    into->has_code |= from.has_code;
    into->has_bars |= from.has_bars;
}

static bool holds(Shape shape, int x, int y) {
    EACH_SPOT (spot, shape)
        if (spot->x == x && spot->y == y) return true;
    return false;
}

static Shape rectangle(Dice *dice) {
    int left = roll(dice, 3), top = roll(dice, 3), width = roll(dice, 12) ? 1 + roll(dice, 3) : 0;
    int height = 1 + roll(dice, 3);
    Shape shape =
        shape_new(dice, arena_printf(dice->arena, "rect(%d %d %d %d)", left, top, width, height));
    for (int i = 0; i < width * height; i++)
        g_array_append_vals(shape.spots,
                            &(Spot){left + i % width, top + i / width, NO_ID, .color = BARE}, 1);
    return shape;
}

static Shape coded(Dice *dice, Shape inner) {
    if (inner.has_code) return inner;
    int id = roll(dice, 2);
    Shape shape = shape_new(dice, arena_printf(dice->arena, "code(%s 'k [ID:%d])", inner.text, id));
    add_moved(&shape, inner, 0, 0);
    EACH_SPOT (spot, shape) spot->id = id;
    shape.has_code = true;
    return shape;
}

static const char *letters(Dice *dice, uint8_t ports) {
    char text[PORT_COUNT + 1] = "", *at = text;
    for (Port port = 0; port < PORT_COUNT; port++)
        if (ports >> port & 1) *at++ = PORT_LETTERS[port];
    return arena_strdup(dice->arena, text);
}

static Shape routed(Dice *dice, Shape inner) {
    int color = roll(dice, COLORS);
    Rule rule = dice->inputs[color];
    rule.outputs = roll(dice, 1 << PORT_COUNT);
    Rule bars =
        roll(dice, 2) ? (Rule){roll(dice, 1 << PORT_C), roll(dice, 1 << PORT_C), false} : (Rule){0};
    Shape shape =
        shape_new(dice, arena_printf(dice->arena, "paint(%s c%d [%s|%s%c%s|%s])", inner.text, color,
                                     letters(dice, bars.inputs), letters(dice, rule.inputs),
                                     rule.swap ? 'X' : '>', letters(dice, rule.outputs),
                                     letters(dice, bars.outputs)));
    add_moved(&shape, inner, 0, 0);
    shape.has_bars |= bars.inputs || bars.outputs;
    EACH_SPOT (spot, inner) {
        if (spot->color != BARE) continue;
        uint8_t edges = 0;
        for (Port port = 0; port < PORT_C; port++)
            edges |= !holds(inner, spot->x + port_dx(port), spot->y + port_dy(port)) << port;
        Spot added = {spot->x, spot->y, NO_ID,
                      color,   rule,    {bars.inputs & edges, bars.outputs & edges, false}};
        g_array_append_val(shape.spots, added);
    }
    return shape;
}

static void exchange(uint8_t *ports, Port a, Port b) {
    if ((*ports >> a ^ *ports >> b) & 1) *ports ^= 1 << a | 1 << b;
}

static Shape flipped(Dice *dice, Shape inner) {
    bool in_x = roll(dice, 2);
    Shape shape =
        shape_new(dice, arena_printf(dice->arena, "%cflip(%s)", in_x ? 'h' : 'v', inner.text));
    add_moved(&shape, inner, 0, 0);
    Box box = bounds(inner);
    EACH_SPOT (spot, shape) {
        if (in_x) spot->x = (int)(box.left + box.right) - 1 - spot->x;
        if (!in_x) spot->y = (int)(box.top + box.bottom) - 1 - spot->y;
        uint8_t *sets[] = {&spot->rule.inputs, &spot->rule.outputs, &spot->dropped.inputs,
                           &spot->dropped.outputs};
        for (int i = 0; i < 4; i++)
            exchange(sets[i], in_x ? PORT_L : PORT_U, in_x ? PORT_R : PORT_D);
    }
    return shape;
}

// Copies with bars do not interleave: the plain painter would see edges between them.
static Shape replicated(Dice *dice, Shape inner) {
    Box box = bounds(inner);
    int count = roll(dice, 12) ? 1 + roll(dice, 3) : 0, gap = roll(dice, 2),
        kind = roll(dice, inner.has_bars ? 2 : 3);
    int64_t dx = kind == 0 ? box.right - box.left + gap : kind == 2 ? roll(dice, 4) : 0;
    int64_t dy = kind == 1 ? box.bottom - box.top + gap : kind == 2 ? roll(dice, 4) : 0;
    Shape shape = shape_new(dice, kind == 2 ? arena_printf(dice->arena, "rep(%s 'd %d %d %d)",
                                                           inner.text, count, (int)dx, (int)dy)
                                            : arena_printf(dice->arena, "%cstackrep(%s %d %d)",
                                                           "hv"[kind], inner.text, count, gap));
    for (int i = 0; i < count; i++) add_moved(&shape, inner, i * dx, i * dy);
    return shape;
}

static Shape joined(Dice *dice, Shape first, Shape second) {
    static const char *const names[] = {"hstack", "vstack", "union"};
    int kind = roll(dice, 3);
    Shape shape = shape_new(
        dice, arena_printf(dice->arena, "%s(%s %s)", names[kind], first.text, second.text));
    Box a = bounds(first), b = bounds(second);
    add_moved(&shape, first, 0, 0);
    add_moved(&shape, second, kind == 0 && first.spots->len ? a.right - b.left : 0,
              kind == 1 && first.spots->len ? a.bottom - b.top : 0);
    return shape;
}

static Shape random_shape(Dice *dice, int depth) {
    if (depth == 0) return rectangle(dice);
    Shape inner = random_shape(dice, depth - 1), shape = inner;
    switch (roll(dice, 8)) {
    case 0: shape = coded(dice, inner); break;
    case 1: shape = flipped(dice, inner); break;
    case 2: shape = replicated(dice, inner); break;
    case 3:
    case 4: shape = joined(dice, inner, random_shape(dice, roll(dice, depth))); break;
    default: shape = routed(dice, inner);
    }
    Box box = bounds(shape);
    return shape.spots->len > MOST_SPOTS || MAX(box.right, box.bottom) > SIDE ? inner : shape;
}

static bool is_held_beyond(Shape shape, const Spot *spot, Port port, bool input) {
    EACH_SPOT (other, shape) {
        if (other->color == BARE || other->x != spot->x + port_dx(port) ||
            other->y != spot->y + port_dy(port))
            continue;
        const Spot *sender = input ? other : spot, *taker = input ? spot : other;
        int firm = input ? other->rule.outputs & ~other->dropped.outputs
                         : other->rule.inputs & ~other->dropped.inputs;
        if (firm >> port_opposite(port) & 1 && sender->color == (taker->color ^ taker->rule.swap))
            return true;
    }
    return false;
}

typedef struct PlainPe {
    bool coded, painted[COLORS];
    int id;
    Rule rules[COLORS];
} PlainPe;

// Gives the kinds of conflict: one in code is certain, and one in routes possible.
static void paint_plainly(Shape shape, PlainPe pes[SIDE][SIDE], bool *in_code, bool *in_routes) {
    EACH_SPOT (spot, shape) {
        PlainPe *pe = &pes[spot->y][spot->x];
        if (spot->id != NO_ID) {
            *in_code |= pe->coded && pe->id != spot->id;
            pe->coded = true;
            pe->id = spot->id;
        }
        if (spot->color == BARE) continue;
        Rule rule = spot->rule, *merged = &pe->rules[spot->color];
        for (Port port = 0; port < PORT_C; port++) {
            if (spot->dropped.inputs >> port & 1 && !is_held_beyond(shape, spot, port, true))
                rule.inputs &= ~(1 << port);
            if (spot->dropped.outputs >> port & 1 && !is_held_beyond(shape, spot, port, false))
                rule.outputs &= ~(1 << port);
        }
        *in_routes |= merged->inputs && rule.inputs && merged->inputs != rule.inputs;
        *merged = (Rule){merged->inputs | rule.inputs, merged->outputs | rule.outputs, rule.swap};
        pe->painted[spot->color] = true;
    }
}

static bool pe_matches(const Painting *painting, const PlainPe *pe, uint32_t x, uint32_t y) {
    Route wanted[COLOR_COUNT] = {0};
    for (int color = 0; color < COLORS; color++) {
        if (!pe->painted[color]) continue;
        Route *route = &wanted[color_number(painting, painting->colors->pdata[color])];
        if (route->positions) return false;
        *route = (Route){{pe->rules[color]}, .positions = 1};
    }
    return id_at(painting->image, x, y) == (pe->coded ? pe->id : -1) &&
           memcmp(wanted, layout_at(&painting->image->layout, x, y)->routes, sizeof wanted) == 0;
}

static void mark_mapped(const MapEntry *entry, int rank, int x, int y, bool mapped[SIDE][SIDE]) {
    if (rank == entry->rank) mapped[y][x] = true;
    for (int i = 0; rank < entry->rank && i < (int)entry->dimensions[rank].extent; i++)
        mark_mapped(entry, rank + 1, x + i * entry->dimensions[rank].x_step,
                    y + i * entry->dimensions[rank].y_step, mapped);
}

static bool image_matches(const Painting *painting, PlainPe pes[SIDE][SIDE], Box box) {
    const Image *image = painting->image;
    const Layout *layout = &image->layout;
    bool mapped[SIDE][SIDE] = {0};
    for (const MapEntry *entry = image->map.entries;
         entry && entry < image->map.entries + image->map.count; entry++)
        mark_mapped(entry, 0, (int)entry->x, (int)entry->y, mapped);
    bool matches = layout->left == box.left && layout->top == box.top &&
                   layout->width == box.right && layout->height == box.bottom;
    for (uint32_t y = 0; matches && y < layout->height; y++)
        for (uint32_t x = 0; matches && x < layout->width; x++)
            matches = pe_matches(painting, &pes[y][x], x, y) && mapped[y][x] == pes[y][x].coded;
    return matches;
}

// Whether it was painted, and not rightly refused.
static bool check_layout(uint32_t seed) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Dice dice = {random, .arena = arena};
    for (int i = 0; i < COLORS; i++)
        dice.inputs[i] = (Rule){1 << roll(&dice, PORT_COUNT), .swap = !roll(&dice, 3)};
    Shape shape = random_shape(&dice, 9);
    put_file("t.paint",
             arena_printf(arena, "let [c0 c1 c2 c3] = color() colorpair(colorpair(%s c0 c1) c2 c3)",
                          shape.text));
    PlainPe(*pes)[SIDE] = arena_alloc(arena, SIDE * sizeof *pes);
    bool in_code = false, in_routes = false;
    paint_plainly(shape, pes, &in_code, &in_routes);

    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    PaintOptions options = {.threads = 1};
    g_autoptr(Painting) painting = painting_new(&options, diagnostics);
    bool painted = painting_run(painting, "t.paint");
    bool right = painted ? !in_code && image_matches(painting, pes, bounds(shape))
                         : in_code || in_routes || !shape.spots->len;
    ck_assert_msg(right, "seed %u: %.1500s\n%.1500s", seed, shape.text, diagnostics->text->str);
    return painted;
}

START_TEST(layouts_match_a_plain_painter) {
    int painted = 0;
    for (uint32_t seed = 0; seed < LAYOUTS; seed++) painted += check_layout(seed);
    ck_assert_int_gt(painted, LAYOUTS / 2);
}
END_TEST

// Each clique holds pinned numbers that leave it few others. Only numbers from 18 up are ever free,
// and of those only 20 and 21 can switch.
enum { PAIRS = 5, CHANNELS = COLOR_COUNT + 2 * PAIRS, FIRST_FREE = 18 };

static bool satisfies(const ColorProblem *problem, const int8_t *numbers) {
    for (uint32_t i = 0; i < interner_count(problem->cliques); i++) {
        const InternedArray *clique = interned_at(problem->cliques, i);
        uint32_t taken = 0;
        for (uint32_t k = 0; k < clique->count; k++) {
            uint32_t channel = clique->words[k], bit = 1U << numbers[channel];
            if (taken & bit || (problem->switches[channel] && !(bit & SWITCHING_COLORS)) ||
                numbers[channel ^ 1] != (numbers[channel] ^ 1) ||
                (channel < COLOR_COUNT && bit != 1U << channel))
                return false;
            taken |= bit;
        }
    }
    return true;
}

static bool has_solution(const ColorProblem *problem, int8_t *numbers, uint32_t channel) {
    if (channel == CHANNELS) return satisfies(problem, numbers);
    bool pinned = channel < COLOR_COUNT;
    for (uint32_t value = pinned ? channel : FIRST_FREE;
         value < (pinned ? channel + 1 : COLOR_COUNT); value++) {
        numbers[channel] = (int8_t)value;
        numbers[channel + 1] = (int8_t)(value ^ 1);
        if (has_solution(problem, numbers, channel + 2)) return true;
    }
    return false;
}

static bool check_problem(uint32_t seed) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Dice dice = {random, .arena = arena};
    Interner cliques = interner_new(arena);
    for (int i = 2 + roll(&dice, 6); i--;) {
        uint32_t members[CHANNELS], count = 0;
        for (uint32_t channel = 0; channel < CHANNELS; channel++)
            if (channel < FIRST_FREE || !roll(&dice, channel < COLOR_COUNT ? 8 : 3))
                members[count++] = channel;
        interner_add(&cliques, members, count);
    }
    bool switches[CHANNELS] = {0};
    for (int i = COLOR_COUNT; i < CHANNELS; i += 2) switches[i] = switches[i + 1] = !roll(&dice, 5);
    ColorProblem problem = {CHANNELS, &cliques, switches};
    int8_t numbers[CHANNELS];
    uint32_t hardest = 0;
    Verdict verdict = solve_colors(&problem, numbers, &hardest);
    ck_assert_msg(verdict == SOLVED ? satisfies(&problem, numbers)
                                    : verdict == IMPOSSIBLE && !has_solution(&problem, numbers, 0),
                  "seed %u", seed);
    return verdict == SOLVED;
}

START_TEST(the_solver_finds_a_numbering_if_there_is_one) {
    int solved = 0;
    for (uint32_t seed = 0; seed < PROBLEMS; seed++) solved += check_problem(seed);
    ck_assert_int_gt(solved, PROBLEMS / 5);
    ck_assert_int_lt(solved, PROBLEMS - PROBLEMS / 5);
}
END_TEST

// The PE to whose processor the routes take what `from` sends on color 0.
static Point destination(const Layout *layout, Point from) {
    Port port = PORT_C;
    for (int color = 0, hops = 0; hops < 1000; hops++) {
        const Route *routes = layout_at(layout, from.x, from.y)->routes;
        Rule own = routes[color].rules[0], partner = routes[color ^ 1].rules[0];
        bool stays = !own.swap && own.inputs == 1 << port;
        bool swaps = partner.swap && partner.inputs == 1 << port;
        ck_assert(stays != swaps);
        color ^= swaps;
        uint8_t outputs = swaps ? partner.outputs : own.outputs;
        ck_assert_int_eq(__builtin_popcount(outputs), 1);
        Port out = __builtin_ctz(outputs);
        if (out == PORT_C && color == 1) return from;
        from = (Point){from.x + port_dx(out), from.y + port_dy(out)};
        port = port_opposite(out);
    }
    return (Point){-1, -1};
}

enum { FIELD = 12, TERMINAL_PES = 8 };

// Appends a terminal of distinct PEs.
static void scatter_terminal(Dice *dice, GString *text, int color, Point *points) {
    bool taken[FIELD][FIELD] = {0};
    g_string_append(text, "terminal(union(");
    for (Point *point = points; point < points + TERMINAL_PES; point++) {
        do *point = (Point){roll(dice, FIELD), roll(dice, FIELD)};
        while (taken[point->y][point->x]);
        taken[point->y][point->x] = true;
        g_string_append_printf(text, "tile(%d %d)", point->x, point->y);
    }
    g_string_append_printf(text, ") 't%d 'data CENTER color(%d))", color, color);
}

START_TEST(transports_join_scattered_pes) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GString) text = g_string_new(NULL);
    Point ends[2][TERMINAL_PES];
    g_string_printf(text, "union(rect(0 0 %d %d) transport('t0 't1 'x)", FIELD, FIELD);
    for (int color = 0; color < 2; color++)
        scatter_terminal(&(Dice){.random = random}, text, color, ends[color]);
    put_file("t.paint", g_string_append_c(text, ')')->str);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = paint_image("t.paint", &(PaintOptions){0}, diagnostics);
    ck_assert_msg(image, "%s", diagnostics->text->str);
    for (int i = 0; i < TERMINAL_PES; i++) {
        Point reached = destination(&image->layout, ends[0][i]);
        ck_assert_mem_eq(&reached, &ends[1][i], sizeof reached);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_test(tests, layouts_match_a_plain_painter);
    tcase_add_loop_test(tests, transports_join_scattered_pes, 0, 50);
    tcase_add_test(tests, the_solver_finds_a_numbering_if_there_is_one);
}
