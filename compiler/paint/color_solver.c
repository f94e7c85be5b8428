// A backtracking search with forward checking. Its variables are pairs of virtual colors, and a
// value is the number of the even one. The pair with the fewest values left goes next. Each dead
// end makes a pair count as tighter, and the search restarts now and then, so it soon starts where
// the trouble is. Numbers are given from 23 down, as the vendor's are, which keeps clear of host
// colors 0 and 1.
#include "compiler/paint/color_solver.h"

#include "lib/machine/hardware.h"

enum { ALL_COLORS = (1 << COLOR_COUNT) - 1, UNNUMBERED = -1 };
enum { FIRST_RESTART = 32, SPARE_WORK = 20000000 };

typedef struct Membership {
    const struct Membership *next;
    const InternedArray *clique;
    bool odd;
} Membership;

typedef struct Pair {
    uint32_t domain, weight;
    int value;
    bool used[2];
    const Membership *memberships;
    GSequenceIter *waiting; // while it has no value
} Pair;

typedef struct Narrowing {
    Pair *pair;
    uint32_t domain; // before
} Narrowing;

typedef struct Decision {
    Pair *pair;
    uint32_t untried, trail_length;
} Decision;

typedef struct Solver {
    Pair *pairs;
    GSequence *queue;
    GArray *trail, *decisions;
    uint32_t preferred; // leaves the switching numbers to those who need them
    uint32_t *failures; // for each clique
    int64_t work_left;
    bool weighs_values; // values are weighed, once taking the highest has failed
} Solver;

static int by_tightness(const void *first, const void *second, void *unused) {
    (void)unused;
    const Pair *a = first, *b = second;
    int64_t order = (int64_t)__builtin_popcount(a->domain) * b->weight -
                    (int64_t)__builtin_popcount(b->domain) * a->weight;
    return order ? (order < 0 ? -1 : 1) : (a > b) - (a < b);
}

static void set_domain(Solver *solver, Pair *pair, uint32_t domain) {
    enum { WORK_TO_REQUEUE = 20 };
    pair->domain = domain;
    if (pair->waiting) g_sequence_sort_changed(pair->waiting, by_tightness, NULL);
    solver->work_left -= WORK_TO_REQUEUE;
}

// Takes `number` from the clique's other virtual colors. False if one is left with none.
static bool exclude(Solver *solver, const InternedArray *clique, int number) {
    solver->work_left -= clique->count;
    for (uint32_t i = 0; i < clique->count; i++) {
        Pair *other = &solver->pairs[clique->words[i] / 2];
        uint32_t value = 1U << (number ^ (int)(clique->words[i] & 1));
        if (!other->waiting || !(other->domain & value)) continue;
        if (other->domain == value) {
            other->weight++;
            set_domain(solver, other, value);
            solver->failures[clique->number]++;
            return false;
        }
        g_array_append_vals(solver->trail, &(Narrowing){other, other->domain}, 1);
        set_domain(solver, other, other->domain & ~value);
    }
    return true;
}

static void undo(Solver *solver, const Decision *decision) {
    for (guint i = solver->trail->len; i-- > decision->trail_length;) {
        Narrowing narrowing = g_array_index(solver->trail, Narrowing, i);
        set_domain(solver, narrowing.pair, narrowing.domain);
    }
    g_array_set_size(solver->trail, decision->trail_length);
}

// Of `values`, those that would cost the pair's neighbours least, as they have lost them already.
static uint32_t cheapest_values(Solver *solver, const Pair *pair, uint32_t values) {
    double costs[COLOR_COUNT] = {0}, least = G_MAXDOUBLE;
    for (const Membership *in = pair->memberships; in; in = in->next) {
        solver->work_left -= in->clique->count;
        for (uint32_t i = 0; i < in->clique->count; i++) {
            const Pair *other = &solver->pairs[in->clique->words[i] / 2];
            if (!other->waiting) continue;
            double share = 1.0 / __builtin_popcount(other->domain);
            for (uint32_t left = other->domain; left; left &= left - 1)
                costs[__builtin_ctz(left) ^ in->odd ^ (in->clique->words[i] & 1)] += share;
        }
    }
    uint32_t cheapest = 0;
    for (int value = 0; value < COLOR_COUNT; value++) {
        if (!(values >> value & 1) || costs[value] > least) continue;
        cheapest = (costs[value] < least ? 0 : cheapest) | 1U << value;
        least = costs[value];
    }
    return cheapest;
}

static bool try_next_value(Solver *solver, Decision *decision) {
    Pair *pair = decision->pair;
    uint32_t values = solver->weighs_values ? cheapest_values(solver, pair, decision->untried)
                                            : decision->untried;
    pair->value = g_bit_nth_msf(values & solver->preferred ?: values, -1);
    decision->untried &= ~(1U << pair->value);
    for (const Membership *in = pair->memberships; in; in = in->next)
        if (!exclude(solver, in->clique, pair->value ^ in->odd)) return false;
    return true;
}

static void choose_pair(Solver *solver) {
    Pair *pair = g_sequence_get(g_sequence_get_begin_iter(solver->queue));
    g_sequence_remove(g_steal_pointer(&pair->waiting));
    g_array_append_vals(solver->decisions, &(Decision){pair, pair->domain, solver->trail->len}, 1);
}

static Decision *last_decision(const Solver *solver) {
    return &g_array_index(solver->decisions, Decision, solver->decisions->len - 1);
}

static void retract_decision(Solver *solver) {
    Decision *decision = last_decision(solver);
    undo(solver, decision);
    decision->pair->waiting =
        g_sequence_insert_sorted(solver->queue, decision->pair, by_tightness, NULL);
    g_array_set_size(solver->decisions, solver->decisions->len - 1);
}

// Gives up after `dead_ends_left` dead ends, with every choice retracted.
static Verdict search(Solver *solver, int64_t dead_ends_left) {
    for (bool consistent = true; dead_ends_left > 0 && solver->work_left > 0;
         dead_ends_left -= !consistent) {
        if (consistent && g_sequence_is_empty(solver->queue)) return SOLVED;
        if (consistent) choose_pair(solver);
        while (solver->decisions->len && !last_decision(solver)->untried) retract_decision(solver);
        if (!solver->decisions->len) return IMPOSSIBLE;
        undo(solver, last_decision(solver));
        consistent = try_next_value(solver, last_decision(solver));
    }
    while (solver->decisions->len) retract_decision(solver);
    return ABANDONED;
}

static void add_memberships(Solver *solver, const Interner *cliques, Arena *arena) {
    enum { WORK_FOR_A_MEMBER = 1000 };
    for (uint32_t i = 0; i < interner_count(cliques); i++) {
        const InternedArray *clique = interned_at(cliques, i);
        solver->work_left += (int64_t)clique->count * WORK_FOR_A_MEMBER;
        for (uint32_t k = 0; k < clique->count; k++) {
            Pair *pair = &solver->pairs[clique->words[k] / 2];
            Membership membership = {pair->memberships, clique, clique->words[k] & 1};
            pair->memberships = arena_copy(arena, &membership, sizeof membership);
            pair->used[membership.odd] = true;
        }
    }
}

static void enqueue_pairs(Solver *solver, const ColorProblem *problem) {
    for (uint32_t even = 0; even < problem->virtual_count; even += 2) {
        Pair *pair = &solver->pairs[even / 2];
        bool pinned = even < COLOR_COUNT;
        bool switches = !pinned && (problem->switches[even] || problem->switches[even + 1]);
        if (switches) solver->preferred = ~SWITCHING_COLORS;
        pair->domain = pinned ? 1U << even : switches ? SWITCHING_COLORS : ALL_COLORS;
        pair->value = pinned ? (int)even : UNNUMBERED;
        pair->weight = pair->used[0] + pair->used[1];
        if (pair->weight)
            pair->waiting = g_sequence_insert_sorted(solver->queue, pair, by_tightness, NULL);
    }
}

Verdict solve_colors(const ColorProblem *problem, int8_t *numbers, uint32_t *hardest_clique) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(Narrowing));
    g_autoptr(GArray) decisions = g_array_new(false, false, sizeof(Decision));
    uint32_t clique_count = interner_count(problem->cliques);
    Solver solver = {ARENA_NEW(arena, Pair, problem->virtual_count / 2),
                     queue,
                     trail,
                     decisions,
                     .failures = ARENA_NEW(arena, uint32_t, clique_count),
                     .work_left = SPARE_WORK};
    add_memberships(&solver, problem->cliques, arena);
    enqueue_pairs(&solver, problem);

    Verdict verdict = ABANDONED;
    for (int64_t dead_ends_left = FIRST_RESTART; verdict == ABANDONED && solver.work_left > 0;
         dead_ends_left += dead_ends_left / 4) {
        verdict = search(&solver, dead_ends_left);
        solver.weighs_values = true;
    }
    for (uint32_t virtual_color = 0; virtual_color < problem->virtual_count; virtual_color++) {
        int value = solver.pairs[virtual_color / 2].value;
        numbers[virtual_color] =
            (int8_t)(value == UNNUMBERED ? value : value ^ (int)(virtual_color & 1));
    }
    *hardest_clique = 0;
    for (uint32_t i = 0; i < clique_count; i++)
        if (solver.failures[i] > solver.failures[*hardest_clique]) *hardest_clique = i;
    return verdict;
}
