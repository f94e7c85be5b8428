// Chooses among the rewrites, from the inside out.
//
// A loop is first cut wherever a condition changes. Once its body is as good as it gets, the loop
// is *sunk*: distributed over the body's statements and exchanged with their loops, as far as each
// step pays. So every loop is tried as the innermost, in as many steps as an insertion sort takes.
// If much is then still not vector work, each further rewrite is tried, and its result improved.
#include "compiler/tungsten/loops/search.h"

#define EVERY_CHANGE (~0U)

// Where the search stands.
typedef struct SearchState {
    const Scope *scope;
    const KnownValues *values;
    unsigned allowed; // the changes that may still be tried
    bool settled;     // the loops inside are as good as they get
} SearchState;

// The cheapest form so far for one loop.
typedef struct LoopSearch {
    Tuner *tuner;
    SearchState state;
    Form best;
    Cost cost;
    int wanted_words; // by a cheaper form that does not fit
} LoopSearch;

static const KnownValues no_values;

static Form improve_list(Tuner *tuner, SearchState state, const Stmt *list);

// Code takes memory, so it must earn its place.
static double price(Cost cost) { return cost.cycles + cost.instructions / 4.0; }

static bool consider(LoopSearch *search, Form form) {
    Tuner *tuner = search->tuner;
    Cost cost = estimate(tuner, search->state.scope, form.code);
    if (price(cost) >= 0.98 * price(search->cost)) return false;
    if (cost.words + INSTRUCTION_WORDS * cost.instructions > tuner->spare_words) {
        tuner->lacks_memory |= price(cost) < 0.7 * price(search->cost);
        search->wanted_words = MAX(search->wanted_words, cost.words);
        return false;
    }
    search->best = form;
    search->cost = cost;
    return true;
}

// Simplifies and improves what a rewrite gave, if it gave anything.
static bool follow(LoopSearch *search, SearchState state, const Stmt *code, unsigned changes) {
    Tuner *tuner = search->tuner;
    if (!code || tuner->fuel <= 0) return false;
    Form form = improve_list(tuner, state, simplify_list(tuner, state.scope, state.values, code));
    form.changes |= changes;
    return consider(search, form);
}

static SearchState inside(Tuner *tuner, SearchState state, const Stmt *loop) {
    state.scope = scope_in_loop(tuner, state.scope, loop);
    state.values = &no_values;
    return state;
}

// The most loops that one round runs one after another.
static int count_siblings(const Stmt *list) {
    int count = 0;
    EACH_STATEMENT (stmt, list)
        count += stmt->kind == STMT_IF ? MAX(count_siblings(stmt->branch.body),
                                             count_siblings(stmt->branch.otherwise))
                                       : stmt->kind == STMT_LOOP;
    return count;
}

static bool cut(LoopSearch *search, SearchState state, const Stmt *loop, unsigned changes) {
    static const struct {
        Rewrite *rewrite;
        unsigned change;
    } cuts[] = {{unswitch, BIT(UNSWITCHED)},
                {reduce_shift, BIT(SPLIT)},
                {split_range, BIT(SPLIT)},
                {split_by_period, BIT(PERIODS)}};
    // The pieces of a loop around several nests would each have a copy of them all.
    if (count_siblings(loop->loop.body) > 1) return false;
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        const Stmt *pieces = cuts[i].rewrite(search->tuner, state.scope, loop);
        if (pieces) return follow(search, state, pieces, changes | cuts[i].change);
    }
    return false;
}

// Whether more than this share of the cycles could be saved at all.
static bool wastes(const LoopSearch *search, double share) {
    return search->cost.ideal < (1 - share) * search->cost.cycles && search->tuner->fuel > 0;
}

// The loop that has come out stays out.
static void exchange(LoopSearch *search, SearchState state, const Stmt *loop, unsigned changes) {
    Tuner *tuner = search->tuner;
    const Stmt *exchanged =
        interchange(tuner, state.scope, embed_tail(tuner, state.scope, loop) ?: loop);
    if (!exchanged) return;
    const Stmt *outer = exchanged->kind == STMT_IF ? exchanged->branch.body : exchanged;
    if (outer != exchanged) state.scope = scope_in_arm(tuner, state.scope, exchanged, true);
    Form form = improve_list(tuner, inside(tuner, state, outer), outer->loop.body);
    form.code = with_body(tuner, outer, form.code);
    if (outer != exchanged)
        form.code = add_if(tuner, &(List){0}, exchanged->branch.condition, form.code, NULL);
    form.changes |= changes | BIT(INTERCHANGED);
    if (!consider(search, form) || outer != exchanged || !(state.allowed & BIT(PRECOMPUTED)))
        return;
    const Stmt *rows = precompute_rows(tuner, state.scope, form.code);
    if (rows) consider(search, (Form){rows, .changes = form.changes | BIT(PRECOMPUTED)});
}

static void sink(LoopSearch *search, const Stmt *loop, unsigned changes) {
    Tuner *tuner = search->tuner;
    SearchState state = search->state;
    state.settled = true;
    if (wastes(search, 0.03))
        follow(search, state, distribute(tuner, state.scope, loop), changes | BIT(DISTRIBUTED));
    if (wastes(search, 0.03)) exchange(search, state, loop, changes);
}

// The statements of an inner loop may each want another order, though they gain nothing by parting.
static void sink_apart(LoopSearch *search, const Stmt *loop) {
    Tuner *tuner = search->tuner;
    const Stmt *inner = loop->loop.body;
    if (!is_lone(inner, STMT_LOOP) || !wastes(search, 0.15)) return;
    const Stmt *parts = distribute(tuner, scope_in_loop(tuner, search->state.scope, loop), inner);
    if (parts && parts->kind == STMT_LOOP)
        sink(search, with_body(tuner, loop, parts), BIT(DISTRIBUTED));
}

static void try_testing_ranges(LoopSearch *search, const Stmt *loop) {
    Tuner *tuner = search->tuner;
    SearchState state = search->state;
    const Expr *test = test_of_ranges(tuner, state.scope, loop);
    if (!test) return;
    Stmt *versions = add_if(tuner, &(List){0}, test, loop, loop);
    versions->branch.likely = true;
    state.allowed &= ~BIT(TESTED_RANGES);
    LoopSearch tested = *search;
    tested.cost.cycles *= 0.85; // the second copy is dead weight, and the guess may be wrong
    if (follow(&tested, state, versions, BIT(TESTED_RANGES))) *search = tested;
}

static void try_further(LoopSearch *search, const Stmt *loop, bool only_bands) {
    static const struct {
        Rewrite *rewrite;
        double waste; // that makes it worth trying
        unsigned change;
        bool takes_bands, makes_loops; // the second: inner ones, which are yet to be improved
    } options[] = {
        {hoist_past_silent_store, 0.3, BIT(SILENT), .takes_bands = true},
        {search_by_strips, 0.5, BIT(SEARCHED), .makes_loops = true},
        {mask_branches, 0.15, .change = BIT(MASKED)},
        {widen_extremes, 0.15, .change = BIT(WIDENED)},
        {expand_carried, 0.15, .change = BIT(CARRIED)},
        {split_at_meeting, 0.5, .change = BIT(PARTED)},
        {tabulate_index, 0.15, BIT(TABULATED), .makes_loops = true},
        {precompute_rows, -1, BIT(PRECOMPUTED), .takes_bands = true},
        {regroup, 0.15, BIT(REGROUPED), .takes_bands = true},
        {split_plane, 0.15, BIT(SPELLED_OUT), .takes_bands = true},
        {extract_vectors, 0.3, .change = BIT(EXTRACTED)},
        {skew, 0.7, BIT(SKEWED), .makes_loops = true},
        {unroll_inside, -1, .change = BIT(UNROLLED)},
    };
    Tuner *tuner = search->tuner;
    SearchState state = search->state;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        unsigned change = options[i].change;
        if (!(state.allowed & change) || (only_bands && !options[i].takes_bands) ||
            !wastes(search, options[i].waste))
            continue;
        SearchState next = state;
        next.settled = !options[i].makes_loops;
        if (change == BIT(SKEWED)) next.allowed = search->state.allowed; // for its diagonals
        next.allowed &= ~(BIT(TESTED_RANGES) | (change == BIT(CARRIED) ? 0 : change));
        follow(search, next, options[i].rewrite(tuner, state.scope, loop), change);
        state.allowed &= ~change; // after a later one, it would come to the same
    }
}

// Strips make a loop's scratch arrays shorter.
static void try_strips(LoopSearch *search, const Stmt *loop) {
    enum { SHORTEST_STRIP = 16, LONGEST_STRIP = 1024 };
    Tuner *tuner = search->tuner;
    SearchState state = search->state;
    int rounds = most_rounds(tuner, state.scope, loop);
    int64_t length = (int64_t)rounds * (tuner->spare_words * 3 / 4) / search->wanted_words;
    length = MIN(length, LONGEST_STRIP);
    if (length < SHORTEST_STRIP || length >= rounds) return;
    for (int64_t even = length; even > length / 2; even--) {
        if (rounds % even) continue;
        length = even;
        break;
    }
    state.allowed &= ~BIT(STRIPPED);
    state.settled = false;
    follow(search, state, strip_mine(tuner, state.scope, loop, (int)length), BIT(STRIPPED));
}

static void reorder(LoopSearch *search, const Stmt *loop) {
    Tuner *tuner = search->tuner;
    SearchState state = search->state;
    bool is_open = holds_loop(loop->loop.body) && !state.settled;
    if (is_open) {
        Form body = improve_list(tuner, inside(tuner, state, loop), loop->loop.body);
        Form form = {with_body(tuner, loop, body.code), .changes = body.changes};
        if (body.changes && consider(search, form)) sink(search, form.code, form.changes);
    }
    sink(search, loop, 0);
    if (is_open) sink_apart(search, loop);
    try_further(search, loop, !is_open && holds_loop(loop->loop.body));
    if (search->wanted_words && state.allowed & BIT(STRIPPED)) try_strips(search, loop);
}

static Form improve_loop(Tuner *tuner, SearchState state, const Stmt *loop) {
    loop = alone(tuner, loop);
    if (tuner->fuel <= 0) return (Form){.code = loop};
    LoopSearch search = {tuner, state, {.code = loop}, .cost = estimate(tuner, state.scope, loop)};
    bool unrolls = wastes(&search, 0.15) && is_worth_unrolling(tuner, state.scope, loop);
    if (unrolls) follow(&search, state, unroll(tuner, state.scope, loop), BIT(UNROLLED));
    if (unrolls && !wastes(&search, 0.5)) return search.best;
    if (wastes(&search, 0.15))
        follow(&search, state, patch_exception(tuner, state.scope, loop), BIT(PATCHED));
    if (!wastes(&search, 0.15) || !cut(&search, state, loop, 0)) reorder(&search, loop);
    if (state.allowed & BIT(TESTED_RANGES) && wastes(&search, 0.5))
        try_testing_ranges(&search, loop);
    return search.best;
}

static Form improve_list(Tuner *tuner, SearchState state, const Stmt *list) {
    List result = {0};
    unsigned changes = 0;
    KnownValues values = *state.values;
    state.values = &values;
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind == STMT_LOOP) {
            Form form = improve_loop(tuner, state, stmt);
            add_all(tuner, &result, form.code);
            changes |= form.changes;
        } else {
            Stmt *copy = add(tuner, &result, stmt);
            for (int i = 0; stmt->kind == STMT_IF && i < 2 - stmt->branch.likely; i++) {
                const Stmt **arm = i ? &copy->branch.otherwise : &copy->branch.body;
                if (!holds_loop(*arm)) continue;
                SearchState within = state;
                within.scope = scope_in_arm(tuner, state.scope, stmt, !i);
                Form form = improve_list(tuner, within, *arm);
                *arm = form.code;
                changes |= form.changes;
            }
        }
        follow_constants(tuner, &values, stmt);
    }
    return (Form){result.first, .changes = changes};
}

Form improve_nest(Tuner *tuner, const KnownValues *values, const Stmt *list) {
    return improve_list(tuner, (SearchState){NULL, values, .allowed = EVERY_CHANGE}, list);
}
