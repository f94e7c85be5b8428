// Poses the numbering of colors as a problem, and explains a budget that cannot be met. The colors
// of one PE must all differ, and so must each that a neighbour sends there.
#include "compiler/paint/color_solver.h"
#include "compiler/paint/painting.h"

typedef struct Budget {
    Painting *painting;
    Interner cliques;
    GArray *places;       // for each clique, the first PE that has it
    GArray *clique;       // the virtual colors of the PE in hand
    uint32_t *member_of;  // for each virtual color, one more than the last tile that had it
    const Color **colors; // for each virtual color, one that is on it
    bool *switches;
} Budget;

// False if the tile in hand has it already.
static bool add_to_clique(Budget *budget, uint32_t tile, uint32_t virtual_color) {
    if (budget->member_of[virtual_color] == tile + 1) return false;
    budget->member_of[virtual_color] = tile + 1;
    g_array_append_val(budget->clique, virtual_color);
    return true;
}

static void add_sockets(Budget *budget, uint32_t tile, const KernelInstance *instance) {
    for (uint32_t i = 0; i < argument_count(instance); i++)
        if (instance->arguments[i].color)
            add_to_clique(budget, tile, instance->arguments[i].color->virtual_color);
}

static void gather_clique(Budget *budget, uint32_t index, const TileClass *tile) {
    g_array_set_size(budget->clique, 0);
    for (const ColorRoute *route = tile->routes; route < tile->routes + tile->route_count;
         route++) {
        add_to_clique(budget, index, route->color->virtual_color);
        if (route_swaps(&route->route))
            add_to_clique(budget, index, route->color->virtual_color ^ 1);
    }
    add_sockets(budget, index, tile->code);
    add_sockets(budget, index, tile->overlay);
    for (uint32_t number = 0; number < COLOR_COUNT; number++)
        if (tile->message_colors >> number & 1) add_to_clique(budget, index, number);
    g_array_sort(budget->clique, compare_words);
}

static void append_color(GString *list, const Budget *budget, uint32_t virtual_color) {
    const Color *color = budget->colors[virtual_color];
    if (!color) {
        g_string_append_printf(list, "color %u, of a message bank or read by a swap",
                               virtual_color);
        return;
    }
    bool has_title = color->name || color->pin != UNPINNED;
    g_string_append_printf(list, "%s:%u: %s%s%s", color->span.source->path, span_line(color->span),
                           has_title ? color_title(budget->painting, color) : "color()",
                           color->paired ? ", paired" : "",
                           budget->switches[virtual_color] ? ", switching" : "");
}

static void list_colors(const Budget *budget, const InternedArray *clique, bool only_switching) {
    enum { MOST_LISTED = 40 };
    g_autoptr(GString) list = g_string_new(NULL);
    uint32_t count = 0;
    for (const uint32_t *virtual_color = clique->words;
         virtual_color < clique->words + clique->count; virtual_color++)
        if ((!only_switching || budget->switches[*virtual_color]) && count++ < MOST_LISTED)
            append_color(g_string_append(list, "\n    "), budget, *virtual_color);
    diag_note(budget->painting->diagnostics, NO_SPAN, "they are:%s%s", list->str,
              count > MOST_LISTED ? "\n    and more" : "");
}

// Where the last of the clique's colors was made.
static Span blame(const Budget *budget, const InternedArray *clique) {
    for (uint32_t i = clique->count; i--;)
        if (budget->colors[clique->words[i]]) return budget->colors[clique->words[i]]->span;
    return budget->painting->root->span;
}

static bool is_within_budget(Budget *budget, const InternedArray *clique, Point place,
                             bool with_arrival) {
    uint32_t switching = 0, most_switching = __builtin_popcount(SWITCHING_COLORS);
    for (uint32_t i = 0; i < clique->count; i++) switching += budget->switches[clique->words[i]];
    if (clique->count <= COLOR_COUNT && switching <= most_switching) return true;
    bool too_many = clique->count > COLOR_COUNT;
    diag_error(budget->painting->diagnostics, blame(budget, clique),
               "the PE at (%d, %d) needs %u %s%s, but has %u", place.x, place.y,
               too_many ? clique->count : switching, too_many ? "colors" : "colors that can switch",
               with_arrival ? ", counting one that a neighbour sends to it" : "",
               too_many ? COLOR_COUNT : most_switching);
    list_colors(budget, clique, !too_many);
    return false;
}

static bool add_clique(Budget *budget, Point place, bool with_arrival) {
    uint32_t number =
        interner_add(&budget->cliques, (uint32_t *)budget->clique->data, budget->clique->len);
    if (number < budget->places->len) return true;
    g_array_append_val(budget->places, place);
    return is_within_budget(budget, interned_at(&budget->cliques, number), place, with_arrival);
}

static bool add_tile(Budget *budget, uint32_t index) {
    const TileClass *tile = &g_array_index(budget->painting->tiles, TileClass, index);
    gather_clique(budget, index, tile);
    if (!add_clique(budget, tile->first, false)) return false;
    // Arrivals that nothing here takes do not meet each other, so each makes a clique of its own.
    for (uint32_t i = 0; i < tile->arrival_count; i++) {
        if (!add_to_clique(budget, index, tile->arrivals[i]->virtual_color)) continue;
        if (!add_clique(budget, tile->first, true)) return false;
        g_array_set_size(budget->clique, budget->clique->len - 1);
    }
    return true;
}

static bool find_switches(Budget *budget) {
    Painting *painting = budget->painting;
    for (guint i = 0; i < painting->flat.marks->len; i++) {
        const Mark *mark = flat_mark(&painting->flat, i);
        if (mark->kind != MARK_ROUTE || mark->route.pattern.route.positions < 2) continue;
        uint32_t virtual_color = mark->route.color->virtual_color;
        budget->switches[virtual_color] = true;
        if (virtual_color >= COLOR_COUNT || SWITCHING_COLORS >> virtual_color & 1) continue;
        diag_error(painting->diagnostics, mark->span, "color %u cannot have switch positions",
                   virtual_color);
        diag_note(painting->diagnostics, mark->route.color->span, "it is %s here",
                  mark->route.color->pin == UNPINNED ? "the partner of a pinned color, and made"
                                                     : "pinned");
        diag_hint(painting->diagnostics,
                  "the colors that can switch are 0 to 9, 12, 13, 16, 17, 20 and 21");
        return false;
    }
    return true;
}

static bool solve(Budget *budget, uint32_t virtual_count) {
    Painting *painting = budget->painting;
    uint32_t hardest = 0;
    ColorProblem problem = {virtual_count, &budget->cliques, budget->switches};
    Verdict verdict = solve_colors(&problem, painting->numbers, &hardest);
    if (verdict == SOLVED) return true;
    const InternedArray *clique = interned_at(&budget->cliques, hardest);
    Point place = g_array_index(budget->places, Point, hardest);
    diag_error(painting->diagnostics, blame(budget, clique),
               "%s to fit the layout's colors in %d numbers; the tightest PE is (%d, %d), with %u",
               verdict == IMPOSSIBLE ? "there is no way" : "no way was found", COLOR_COUNT, place.x,
               place.y, clique->count);
    list_colors(budget, clique, false);
    diag_hint(painting->diagnostics,
              "a color has one number on all its PEs, and a pair has two that are adjacent%s",
              verdict == IMPOSSIBLE ? ""
                                    : "; use one color for regions that never meet, where you can");
    return false;
}

bool number_colors(Painting *painting) {
    g_autoptr(Arena) scratch = arena_new();
    uint32_t virtual_count = COLOR_COUNT + 2 * painting->colors->len;
    painting->numbers = ARENA_NEW(painting->arena, int8_t, virtual_count);
    Budget budget = {painting,
                     interner_new(scratch),
                     arena_array(scratch, sizeof(Point)),
                     arena_array(scratch, sizeof(uint32_t)),
                     ARENA_NEW(scratch, uint32_t, virtual_count),
                     ARENA_NEW(scratch, const Color *, virtual_count),
                     ARENA_NEW(scratch, bool, virtual_count)};
    for (guint i = painting->colors->len; i--;) {
        const Color *color = painting->colors->pdata[i];
        budget.colors[color->virtual_color] = color;
    }
    if (!find_switches(&budget)) return false;
    for (guint i = 0; i < painting->tiles->len; i++)
        if (!add_tile(&budget, i)) return false;
    return solve(&budget, virtual_count);
}
