// Poses the numbering of colors as a problem, and explains a budget that cannot be met. The colors
// of one PE must all differ, and so must each that a neighbour sends there.
#include "compiler/paint/painting.h"
#include "compiler/paint/solver.h"

typedef struct Budget {
    Painting *painting;
    Numbering cliques;
    GArray *places;       // for each clique, the first PE that has it
    GArray *clique;       // the channels of the PE in hand
    uint32_t *member_of;  // for each channel, one more than the last tile that had it
    const Color **colors; // for each channel, one that is on it
    bool *switches;
} Budget;

// False if the tile in hand has it already.
static bool add_channel(Budget *budget, uint32_t tile, uint32_t channel) {
    if (budget->member_of[channel] == tile + 1) return false;
    budget->member_of[channel] = tile + 1;
    g_array_append_val(budget->clique, channel);
    return true;
}

static void add_sockets(Budget *budget, uint32_t tile, const Program *program) {
    for (uint32_t i = 0; i < argument_count(program); i++)
        if (program->arguments[i].color)
            add_channel(budget, tile, program->arguments[i].color->channel);
}

static void gather_channels(Budget *budget, uint32_t index, const Tile *tile) {
    g_array_set_size(budget->clique, 0);
    for (const ColorRoute *route = tile->routes; route < tile->routes + tile->route_count;
         route++) {
        add_channel(budget, index, route->color->channel);
        if (route_swaps(&route->route)) add_channel(budget, index, route->color->channel ^ 1);
    }
    add_sockets(budget, index, tile->code);
    add_sockets(budget, index, tile->overlay);
    for (uint32_t number = 0; number < COLOR_COUNT; number++)
        if (tile->message_colors >> number & 1) add_channel(budget, index, number);
    g_array_sort(budget->clique, compare_words);
}

static void append_channel(GString *list, const Budget *budget, uint32_t channel) {
    const Color *color = budget->colors[channel];
    if (!color) {
        g_string_append_printf(list, "color %u, of a message bank or read by a swap", channel);
        return;
    }
    bool has_title = color->name || color->pin != UNPINNED;
    g_string_append_printf(list, "%s:%u: %s%s%s", color->span.source->path, span_line(color->span),
                           has_title ? color_title(budget->painting, color) : "color()",
                           color->paired ? ", paired" : "",
                           budget->switches[channel] ? ", switching" : "");
}

static void list_colors(const Budget *budget, const Key *clique, bool only_switching) {
    enum { MOST_LISTED = 40 };
    g_autoptr(GString) list = g_string_new(NULL);
    uint32_t count = 0;
    for (const uint32_t *channel = clique->words; channel < clique->words + clique->count;
         channel++)
        if ((!only_switching || budget->switches[*channel]) && count++ < MOST_LISTED)
            append_channel(g_string_append(list, "\n    "), budget, *channel);
    diag_note(budget->painting->diagnostics, NO_SPAN, "they are:%s%s", list->str,
              count > MOST_LISTED ? "\n    and more" : "");
}

// Where the last of the clique's colors was made.
static Span blame(const Budget *budget, const Key *clique) {
    for (uint32_t i = clique->count; i--;)
        if (budget->colors[clique->words[i]]) return budget->colors[clique->words[i]]->span;
    return budget->painting->root->span;
}

static bool is_within_budget(Budget *budget, const Key *clique, Point place, bool with_arrival) {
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
        numbering_add(&budget->cliques, (uint32_t *)budget->clique->data, budget->clique->len);
    if (number < budget->places->len) return true;
    g_array_append_val(budget->places, place);
    return is_within_budget(budget, numbering_key(&budget->cliques, number), place, with_arrival);
}

static bool add_tile(Budget *budget, uint32_t index) {
    const Tile *tile = &g_array_index(budget->painting->tiles, Tile, index);
    gather_channels(budget, index, tile);
    if (!add_clique(budget, tile->first, false)) return false;
    // Arrivals that nothing here takes do not meet each other, so each makes a clique of its own.
    for (uint32_t i = 0; i < tile->arrival_count; i++) {
        if (!add_channel(budget, index, tile->arrivals[i]->channel)) continue;
        if (!add_clique(budget, tile->first, true)) return false;
        g_array_set_size(budget->clique, budget->clique->len - 1);
    }
    return true;
}

static bool find_switches(Budget *budget) {
    Painting *painting = budget->painting;
    for (guint i = 0; i < painting->plan.marks->len; i++) {
        const Mark *mark = plan_mark(&painting->plan, i);
        if (mark->kind != MARK_ROUTE || mark->route.pattern.route.positions < 2) continue;
        uint32_t channel = mark->route.color->channel;
        budget->switches[channel] = true;
        if (channel >= COLOR_COUNT || SWITCHING_COLORS >> channel & 1) continue;
        diag_error(painting->diagnostics, mark->span, "color %u cannot have switch positions",
                   channel);
        diag_note(painting->diagnostics, mark->route.color->span, "it is %s here",
                  mark->route.color->pin == UNPINNED ? "the partner of a pinned color, and made"
                                                     : "pinned");
        diag_hint(painting->diagnostics,
                  "the colors that can switch are 0 to 9, 12, 13, 16, 17, 20 and 21");
        return false;
    }
    return true;
}

static bool solve(Budget *budget, uint32_t channel_count) {
    Painting *painting = budget->painting;
    uint32_t hardest = 0;
    ColorProblem problem = {channel_count, &budget->cliques, budget->switches};
    Verdict verdict = solve_colors(&problem, painting->numbers, &hardest);
    if (verdict == SOLVED) return true;
    const Key *clique = numbering_key(&budget->cliques, hardest);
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
    uint32_t channel_count = COLOR_COUNT + 2 * painting->colors->len;
    painting->numbers = ARENA_NEW(painting->arena, int8_t, channel_count);
    Budget budget = {painting,
                     numbering_new(scratch),
                     arena_array(scratch, sizeof(Point)),
                     arena_array(scratch, sizeof(uint32_t)),
                     ARENA_NEW(scratch, uint32_t, channel_count),
                     ARENA_NEW(scratch, const Color *, channel_count),
                     ARENA_NEW(scratch, bool, channel_count)};
    for (guint i = painting->colors->len; i--;) {
        const Color *color = painting->colors->pdata[i];
        budget.colors[color->channel] = color;
    }
    if (!find_switches(&budget)) return false;
    for (guint i = 0; i < painting->tiles->len; i++)
        if (!add_tile(&budget, i)) return false;
    return solve(&budget, channel_count);
}
