// Chooses among the rewrites, from the inside out.
//
// A loop is first cut wherever a condition changes. Once its body is as good as it gets, the loop
// is *sunk*: distributed over the body's statements and exchanged with their loops, as far as each
// step pays. So every loop is tried as the innermost, in as many steps as an insertion sort takes.
// If much is then still not vector work, each further rewrite is tried, and its result improved.
#include "compiler/tungsten/loops/search.h"

#define BIT(change) (1U << CHANGE_##change)
#define EVERY_CHANGE (~0U)

// Where the search stands.
typedef struct Stance {
    const Scope *scope;
    const Values *values;
    unsigned allowed; // the changes that may still be tried
    bool settled;     // the loops inside are as good as they get
} Stance;

// The cheapest plan so far for one loop.
typedef struct Contest {
    Tuner *tuner;
    Stance stance;
    Plan best;
    Cost cost;
    int wanted_words; // by a cheaper plan that does not fit
} Contest;

static const Values no_values;

static Plan improve_list(Tuner *tuner, Stance stance, const Stmt *list);

// Code takes memory, so it must earn its place.
static double price(Cost cost) { return cost.cycles + cost.instructions / 4.0; }

static bool consider(Contest *contest, Plan plan) {
    Tuner *tuner = contest->tuner;
    Cost cost = estimate(tuner, contest->stance.scope, plan.code);
    if (price(cost) >= 0.98 * price(contest->cost)) return false;
    if (cost.words + INSTRUCTION_WORDS * cost.instructions > tuner->spare_words) {
        tuner->lacks_memory |= price(cost) < 0.7 * price(contest->cost);
        contest->wanted_words = MAX(contest->wanted_words, cost.words);
        return false;
    }
    contest->best = plan;
    contest->cost = cost;
    return true;
}

// Simplifies and improves what a rewrite gave, if it gave anything.
static bool follow(Contest *contest, Stance stance, const Stmt *code, unsigned changes) {
    Tuner *tuner = contest->tuner;
    if (!code || tuner->fuel <= 0) return false;
    Plan plan =
        improve_list(tuner, stance, simplify_list(tuner, stance.scope, stance.values, code));
    plan.changes |= changes;
    return consider(contest, plan);
}

static Stance inside(Tuner *tuner, Stance stance, const Stmt *loop) {
    stance.scope = scope_in_loop(tuner, stance.scope, loop);
    stance.values = &no_values;
    return stance;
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

static bool cut(Contest *contest, Stance stance, const Stmt *loop, unsigned changes) {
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
        const Stmt *pieces = cuts[i].rewrite(contest->tuner, stance.scope, loop);
        if (pieces) return follow(contest, stance, pieces, changes | cuts[i].change);
    }
    return false;
}

// Whether more than this share of the cycles could be saved at all.
static bool wastes(const Contest *contest, double share) {
    return contest->cost.ideal < (1 - share) * contest->cost.cycles && contest->tuner->fuel > 0;
}

// The loop that has come out stays out.
static void exchange(Contest *contest, Stance stance, const Stmt *loop, unsigned changes) {
    Tuner *tuner = contest->tuner;
    const Stmt *exchanged =
        interchange(tuner, stance.scope, embed_tail(tuner, stance.scope, loop) ?: loop);
    if (!exchanged) return;
    const Stmt *outer = exchanged->kind == STMT_IF ? exchanged->branch.body : exchanged;
    if (outer != exchanged) stance.scope = scope_in_arm(tuner, stance.scope, exchanged, true);
    Plan plan = improve_list(tuner, inside(tuner, stance, outer), outer->loop.body);
    plan.code = with_body(tuner, outer, plan.code);
    if (outer != exchanged)
        plan.code = add_if(tuner, &(List){0}, exchanged->branch.condition, plan.code, NULL);
    plan.changes |= changes | BIT(INTERCHANGED);
    consider(contest, plan);
}

static void sink(Contest *contest, const Stmt *loop, unsigned changes) {
    Tuner *tuner = contest->tuner;
    Stance stance = contest->stance;
    stance.settled = true;
    if (wastes(contest, 0.03))
        follow(contest, stance, distribute(tuner, stance.scope, loop), changes | BIT(DISTRIBUTED));
    if (wastes(contest, 0.03)) exchange(contest, stance, loop, changes);
}

// The statements of an inner loop may each want another order, though they gain nothing by parting.
static void sink_apart(Contest *contest, const Stmt *loop) {
    Tuner *tuner = contest->tuner;
    const Stmt *inner = loop->loop.body;
    if (!is_lone(inner, STMT_LOOP) || !wastes(contest, 0.15)) return;
    const Stmt *parts = distribute(tuner, scope_in_loop(tuner, contest->stance.scope, loop), inner);
    if (parts && parts->kind == STMT_LOOP)
        sink(contest, with_body(tuner, loop, parts), BIT(DISTRIBUTED));
}

static void try_testing_ranges(Contest *contest, const Stmt *loop) {
    Tuner *tuner = contest->tuner;
    Stance stance = contest->stance;
    const Expr *test = test_of_ranges(tuner, stance.scope, loop);
    if (!test) return;
    Stmt *versions = add_if(tuner, &(List){0}, test, loop, loop);
    versions->branch.likely = true;
    stance.allowed &= ~BIT(TESTED_RANGES);
    Contest tested = *contest;
    tested.cost.cycles *= 0.85; // the second copy is dead weight, and the guess may be wrong
    if (follow(&tested, stance, versions, BIT(TESTED_RANGES))) *contest = tested;
}

static void try_further(Contest *contest, const Stmt *loop) {
    static const struct {
        Rewrite *rewrite;
        unsigned change;
        double waste; // that makes it worth trying
    } options[] = {
        {mask_branches, BIT(MASKED), 0.15},      {expand_carried, BIT(CARRIED), 0.15},
        {split_at_meeting, BIT(PARTED), 0.5},    {tabulate_index, BIT(TABULATED), 0.15},
        {precompute_rows, BIT(PRECOMPUTED), -1}, {regroup, BIT(REGROUPED), 0.15},
        {extract_vectors, BIT(EXTRACTED), 0.3},  {skew, BIT(SKEWED), 0.7},
        {unroll_inside, BIT(UNROLLED), -1},
    };
    Tuner *tuner = contest->tuner;
    Stance stance = contest->stance;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        unsigned change = options[i].change;
        if (!(stance.allowed & change) || !wastes(contest, options[i].waste)) continue;
        // Those before it have had their turn: the other order would come to the same.
        Stance next = stance;
        next.settled = !(change & (BIT(TABULATED) | BIT(SKEWED)));
        next.allowed &= ~(BIT(TESTED_RANGES) | (change == BIT(CARRIED) ? 0 : change));
        follow(contest, next, options[i].rewrite(tuner, stance.scope, loop), change);
        stance.allowed &= ~change;
    }
}

// Strips make a loop's scratch arrays shorter.
static void try_strips(Contest *contest, const Stmt *loop) {
    enum { SHORTEST_STRIP = 16, LONGEST_STRIP = 1024 };
    Tuner *tuner = contest->tuner;
    Stance stance = contest->stance;
    int rounds = most_rounds(tuner, stance.scope, loop);
    int64_t length = (int64_t)rounds * (tuner->spare_words * 3 / 4) / contest->wanted_words;
    length = MIN(length, LONGEST_STRIP);
    if (length < SHORTEST_STRIP || length >= rounds) return;
    for (int64_t even = length; even > length / 2; even--) {
        if (rounds % even) continue;
        length = even;
        break;
    }
    stance.allowed &= ~BIT(STRIPPED);
    stance.settled = false;
    follow(contest, stance, strip_mine(tuner, stance.scope, loop, (int)length), BIT(STRIPPED));
}

static void reorder(Contest *contest, const Stmt *loop) {
    Tuner *tuner = contest->tuner;
    Stance stance = contest->stance;
    bool is_open = holds_loop(loop->loop.body) && !stance.settled;
    if (is_open) {
        Plan body = improve_list(tuner, inside(tuner, stance, loop), loop->loop.body);
        Plan plan = {with_body(tuner, loop, body.code), .changes = body.changes};
        if (body.changes && consider(contest, plan)) sink(contest, plan.code, plan.changes);
    }
    sink(contest, loop, 0);
    if (is_open) sink_apart(contest, loop);
    if (is_open || !holds_loop(loop->loop.body)) try_further(contest, loop);
    if (contest->wanted_words && stance.allowed & BIT(STRIPPED)) try_strips(contest, loop);
}

static Plan improve_loop(Tuner *tuner, Stance stance, const Stmt *loop) {
    loop = alone(tuner, loop);
    if (tuner->fuel <= 0) return (Plan){.code = loop};
    Contest contest = {tuner, stance, {.code = loop}, .cost = estimate(tuner, stance.scope, loop)};
    bool unrolls = wastes(&contest, 0.15) && is_worth_unrolling(tuner, stance.scope, loop);
    if (unrolls) follow(&contest, stance, unroll(tuner, stance.scope, loop), BIT(UNROLLED));
    if (unrolls && !wastes(&contest, 0.5)) return contest.best;
    if (wastes(&contest, 0.15))
        follow(&contest, stance, patch_exception(tuner, stance.scope, loop), BIT(PATCHED));
    if (!wastes(&contest, 0.15) || !cut(&contest, stance, loop, 0)) reorder(&contest, loop);
    if (stance.allowed & BIT(TESTED_RANGES) && wastes(&contest, 0.5))
        try_testing_ranges(&contest, loop);
    return contest.best;
}

static Plan improve_list(Tuner *tuner, Stance stance, const Stmt *list) {
    List result = {0};
    unsigned changes = 0;
    Values values = *stance.values;
    stance.values = &values;
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind == STMT_LOOP) {
            Plan plan = improve_loop(tuner, stance, stmt);
            add_all(tuner, &result, plan.code);
            changes |= plan.changes;
        } else {
            Stmt *copy = add(tuner, &result, stmt);
            for (int i = 0; stmt->kind == STMT_IF && i < 2 - stmt->branch.likely; i++) {
                const Stmt **arm = i ? &copy->branch.otherwise : &copy->branch.body;
                if (!holds_loop(*arm)) continue;
                Stance within = stance;
                within.scope = scope_in_arm(tuner, stance.scope, stmt, !i);
                Plan plan = improve_list(tuner, within, *arm);
                *arm = plan.code;
                changes |= plan.changes;
            }
        }
        follow_constants(tuner, &values, stmt);
    }
    return (Plan){result.first, .changes = changes};
}

Plan improve_nest(Tuner *tuner, const Values *values, const Stmt *list) {
    return improve_list(tuner, (Stance){NULL, values, .allowed = EVERY_CHANGE}, list);
}
