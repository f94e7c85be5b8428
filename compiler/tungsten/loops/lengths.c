// The search prices a nest at typical values of its run-time bounds, with each branch on the data
// taken half of the time. Here its choice is held to the nest as written under other scenarios too.
// Where it would lose at too few rounds, or too many, a test keeps it to the counts where it wins.
#include "compiler/tungsten/loops/search.h"

enum {
    MOST_SIZES = 6,
    PAST_THE_GUESS = 2, // a loop that does not run has no subscripts to keep its bounds in range
    OPEN_RANGE = 64,    // is tried to either side of a typical value, if there is no guess
    TEST_CYCLES = 6,    // so a smaller loss is not worth a test
};

// The part of a loop's count of rounds that is known only at run time. Its first atom is varied.
typedef struct Size {
    Linear sum;
    bool is_testable; // before the nest
    int typical, ends[2], limits[2];
} Size;

typedef struct LengthStudy {
    Tuner *tuner;
    const Rivals *rivals;
    const Stmt *outermost; // of the statement at hand
    Scenario scenario;
    int count;
    Size sizes[MOST_SIZES];
} LengthStudy;

void price_rivals(Tuner *tuner, const Rivals *rivals, Cost *tuned, Cost *written) {
    tuner->apart = rivals->apart;
    *tuned = estimate(tuner, NULL, rivals->tuned);
    tuner->apart = false;
    *written = estimate(tuner, NULL, rivals->written);
    if (rivals->may_reach_registers) // every access then happens, and in its turn
        written->cycles += tuned->ideal * 4 + (written->cycles - written->ideal) / 2;
}

// Finding the sizes

static bool is_own_variable(const Expr *expr, void *context) {
    const LengthStudy *study = context;
    return expr->kind == EXPR_LOAD &&
           is_declared_in(AS_BLOCK(study->rivals->written), expr->place->variable);
}

static bool is_other_than_index(const Expr *expr, void *context) {
    const LengthStudy *study = context;
    return expr->kind == EXPR_LOAD &&
           !(is_index(study->tuner, expr) && is_own_variable(expr, context));
}

static bool can_be_tested(LengthStudy *study, const Expr *atom) {
    const Stmt *outermost = study->outermost;
    if (any_subexpression(atom, is_own_variable, study) || may_fault(atom) ||
        changes(study->tuner, outermost, atom))
        return false;
    return is_safe(study->tuner, NULL, atom) || (outermost == study->rivals->written &&
                                                 any_own_expr(outermost, is_same_as, (void *)atom));
}

static void add_size(LengthStudy *study, Size size) {
    Tuner *tuner = study->tuner;
    const Expr *atom = size.sum.terms->atom;
    if (size.sum.count == 1) size.sum.terms->times = 1;
    for (const Size *other = study->sizes; other < study->sizes + study->count; other++) {
        Linear difference = size.sum;
        linear_add(&difference, &other->sum, -1);
        if (linear_is_constant(&difference)) return;
    }
    size.typical = find_supposed(&study->scenario, atom)->value;
    Interval range = likely_range(tuner, NULL, atom);
    if (range.most - range.least >= MEMORY_WORDS)
        range = (Interval){size.typical - OPEN_RANGE, size.typical + OPEN_RANGE};
    range = intersect((Interval){range.least - PAST_THE_GUESS, range.most + PAST_THE_GUESS},
                      atom_range(tuner, NULL, atom));
    size.limits[0] = size.ends[0] = (int)MIN(range.least, size.typical);
    size.limits[1] = size.ends[1] = (int)MAX(range.most, size.typical);
    if (study->count < MOST_SIZES) study->sizes[study->count++] = size;
}

static void note_count(LengthStudy *study, Linear count) {
    Size size = {.is_testable = true};
    EACH_TERM (term, &count) {
        if (count.lost) return;
        if (!is_extreme(term->atom)) continue;
        for (int i = 0; i < 2; i++) {
            Linear either = count, side = linear_of(operand(term->atom, i));
            linear_add(&either, &(Linear){.count = 1, .terms = {*term}}, -1);
            linear_add(&either, &side, term->times);
            if (--study->tuner->fuel > 0) note_count(study, either);
        }
        return;
    }
    EACH_TERM (term, &count) {
        if (!any_subexpression(term->atom, is_other_than_index, study)) continue;
        size.sum.terms[size.sum.count++] = *term;
        size.is_testable &= can_be_tested(study, term->atom);
        if (find_supposed(&study->scenario, term->atom)) continue;
        double typical = typical_atom(study->tuner, NULL, term->atom, term->times > 0);
        SupposedValue supposed = {term->atom, (int)CLAMP(typical, INT16_MIN, INT16_MAX)};
        g_array_append_val(study->scenario.supposed, supposed);
    }
    if (size.sum.count) add_size(study, size);
}

static bool note_loop(const Stmt *stmt, void *study) {
    if (stmt->kind == STMT_LOOP)
        note_count(study, linear_difference(stmt->loop.upper, stmt->loop.lower));
    return false;
}

// Trying them

typedef struct Result {
    double tuned, written;
} Result;

static Result try_scenario(LengthStudy *study) {
    Cost tuned, written;
    study->tuner->scenario = &study->scenario;
    price_rivals(study->tuner, study->rivals, &tuned, &written);
    study->tuner->scenario = NULL;
    return (Result){tuned.cycles, written.cycles};
}

static bool loses(Result result) { return result.tuned > result.written + TEST_CYCLES; }
static bool wins(Result result) { return result.tuned + TEST_CYCLES <= 0.85 * result.written; }

static void suppose(LengthStudy *study, const Size *size, int value) {
    find_supposed(&study->scenario, size->sum.terms->atom)->value = value;
}

static Result try_value(LengthStudy *study, const Size *size, int value) {
    suppose(study, size, value);
    Result result = try_scenario(study);
    suppose(study, size, size->typical);
    return result;
}

// Goes in from one end of the range until the rewrite wins, and sets a limit there if it has lost
// on the way. False if no test could keep to that limit.
static bool find_limit(LengthStudy *study, Size *size, int side) {
    int end = size->ends[side], value = end;
    bool has_lost = false;
    for (int distance = 0; distance < ABS(size->typical - end); distance += 1 + distance / 2) {
        Result result = try_value(study, size, value = end + (side ? -distance : distance));
        if (wins(result)) break;
        // A rewrite that takes no notice of the size has worked out what it is.
        if (loses(result) && !size->is_testable) return result.tuned == try_scenario(study).tuned;
        has_lost |= loses(result);
        value = size->typical;
    }
    if (has_lost) size->limits[side] = value;
    return true;
}

// The limit at which the loop has the fewest rounds, or NULL if no test needs one.
static int *tested_limit(Size *size) {
    for (int side = 0; side < 2; side++)
        if (size->limits[side] != size->ends[side]) return &size->limits[side];
    return NULL;
}

// Each size may be large enough while the others are typical, but not while all are at their
// limits.
static void tighten_together(LengthStudy *study) {
    Size *sizes = study->sizes, *end = sizes + study->count;
    for (;;) {
        int moving = 0;
        for (Size *size = sizes; size < end; size++) {
            const int *limit = tested_limit(size);
            if (limit) suppose(study, size, *limit);
            moving += limit && *limit != size->typical;
        }
        bool settled = moving < 2 || wins(try_scenario(study));
        for (Size *size = sizes; size < end; size++) {
            int *limit = tested_limit(size);
            suppose(study, size, size->typical);
            if (!limit || settled) continue;
            int gap = size->typical - *limit;
            *limit = size->typical - gap * 3 / 4;
        }
        if (settled) return;
    }
}

static const Expr *test_of_limit(LengthStudy *study, const Size *size, int side) {
    Tuner *tuner = study->tuner;
    int64_t limit = 0;
    suppose(study, size, size->limits[side]);
    EACH_TERM (term, &size->sum)
        limit += term->times * find_supposed(&study->scenario, term->atom)->value;
    suppose(study, size, size->typical);
    bool is_least = (size->sum.terms->times > 0) != side;
    return make_binary(tuner, is_least ? OPERATOR_GREATER_EQUAL : OPERATOR_LESS_EQUAL,
                       expr_of(tuner, &size->sum),
                       make_number(tuner, CLAMP(limit, INT16_MIN, INT16_MAX)));
}

bool test_of_lengths(Tuner *tuner, const Rivals *rivals, const Expr **test) {
    enum { MOST_ALTERNATIVES = 64 }; // that `min` and `max` give the counts
    g_autoptr(GArray) supposed = g_array_new(false, false, sizeof(SupposedValue));
    LengthStudy study = {tuner, rivals, .scenario = {supposed, .takes_cheaper_arms = true}};
    tuner->fuel = MOST_ALTERNATIVES;
    for (study.outermost = rivals->written; study.outermost;
         study.outermost = study.outermost->next)
        any_statement(study.outermost, note_loop, &study);
    if (loses(try_scenario(&study))) return false;
    study.scenario.takes_cheaper_arms = false;
    Size *end = study.sizes + study.count;
    for (Size *size = study.sizes; size < end; size++)
        if (!find_limit(&study, size, 0) || !find_limit(&study, size, 1)) return false;
    tighten_together(&study);
    *test = NULL;
    for (const Size *size = study.sizes; size < end; size++)
        for (int side = 0; side < 2; side++)
            if (size->limits[side] != size->ends[side])
                *test = make_both(tuner, *test, test_of_limit(&study, size, side));
    return true;
}
