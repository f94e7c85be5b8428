// What cannot be proved of a nest can often be tested before it runs: that its bounds keep each
// subscript within its dimension, and that its arrays lie apart.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

#include <math.h>

enum { LOOSE_BOUND = 4096 }; // of a shift whose period is known only at run time

// The loops around an expression, innermost first.
typedef struct EnclosingLoop {
    const Stmt *loop;
    const struct EnclosingLoop *outer;
} EnclosingLoop;

typedef struct NestWalk {
    Tuner *tuner;
    const Stmt *nest;
    ExprTest *visit; // returns false, so that it sees every expression
    const Scope *scope;
    const EnclosingLoop *around;
    const Stmt *stmt;
    bool is_conditional;
    GArray *found;
} NestWalk;

static void walk_nest(NestWalk walk, const Stmt *stmt) {
    walk.stmt = stmt;
    any_own_expr(stmt, walk.visit, &walk);
    Parts parts;
    find_parts(stmt, &parts);
    EnclosingLoop around = {stmt, walk.around};
    for (int i = 0; i < 2; i++) {
        NestWalk inside = walk;
        if (stmt->kind == STMT_LOOP && !i) {
            inside.around = &around;
            inside.scope = scope_in_loop(walk.tuner, walk.scope, stmt);
        }
        inside.is_conditional |= stmt->kind == STMT_IF;
        EACH_STATEMENT (inner, parts.lists[i]) walk_nest(inside, inner);
    }
}

// The least or greatest that a sum is over those loops. False if that is not the same throughout.
static bool find_extreme(const NestWalk *walk, Linear *sum, bool greatest) {
    for (const EnclosingLoop *around = walk->around; around; around = around->outer) {
        int64_t slope = take_term(sum, around->loop->loop.index);
        bool at_end = (slope > 0) == greatest;
        Linear bound = linear_of(at_end ? around->loop->loop.upper : around->loop->loop.lower);
        bound.constant -= at_end;
        linear_add(sum, &bound, slope);
    }
    EACH_TERM (term, sum)
        if (changes(walk->tuner, walk->nest, term->atom) || may_fault(term->atom)) return false;
    return !sum->lost;
}

// Ranges

// A sure guess comes from a subscript that is always evaluated, and overrules the others.
typedef struct RangeHint {
    RangeGuess guess;
    bool is_sure;
} RangeHint;

static void add_hint(NestWalk *walk, const Expr *atom, Interval range, bool is_sure) {
    if (atom->kind != EXPR_LOAD || atom->type != SCALAR_XP ||
        changes(walk->tuner, walk->nest, atom))
        return;
    for (guint i = 0; i < walk->found->len; i++) {
        RangeHint *hint = &g_array_index(walk->found, RangeHint, i);
        Interval *old = &hint->guess.range;
        if (!same_expr(hint->guess.atom, atom)) continue;
        if (is_sure != hint->is_sure)
            *old = is_sure ? range : *old;
        else if (is_sure)
            *old = intersect(*old, range);
        else
            *old = (Interval){MIN(old->least, range.least), MAX(old->most, range.most)};
        hint->is_sure |= is_sure;
        return;
    }
    g_array_append_val(walk->found, ((RangeHint){{atom, range}, is_sure}));
}

// In `a[i * n + j]`, neither `n` nor the bound of `i` is likely to pass `side`.
static void guess_from_product(NestWalk *walk, const Expr *product, int64_t side) {
    for (int i = 0; i < 2; i++) {
        Linear factor = linear_of(operand(product, i));
        if (!find_extreme(walk, &factor, true)) continue;
        EACH_TERM (term, &factor) add_hint(walk, term->atom, (Interval){0, side}, false);
    }
}

static void guess_from_subscript(NestWalk *walk, const Variable *array, Subscript subscript) {
    uint32_t words = facts_of(walk->tuner, array)->most_words ?: MEMORY_WORDS;
    int64_t extent = subscript.extent ?: words / MAX(subscript.stride, 1);
    Linear whole = linear_of(subscript.index);
    EACH_TERM (term, &whole)
        if (is_operation(term->atom, OPERATOR_MULTIPLY))
            guess_from_product(
                walk, term->atom,
                MIN(extent, (int)sqrt((double)ADDRESS_COUNT / MAX(subscript.stride, 1)) - 2));
    for (int greatest = 0; greatest < 2; greatest++) {
        Linear sum = whole;
        if (!find_extreme(walk, &sum, greatest)) continue;
        EACH_TERM (term, &sum) {
            int64_t times = ABS(term->times), low = -sum.constant, high = extent - 1 - sum.constant;
            Interval range = {-floor_quotient(-low, times), floor_quotient(high, times)};
            if (term->times < 0) range = (Interval){-range.most, -range.least};
            add_hint(walk, term->atom, sum.count == 1 ? range : (Interval){-extent, extent},
                     sum.count == 1 && !walk->is_conditional);
        }
    }
}

static bool guess_from(const Expr *expr, void *context) {
    NestWalk *walk = context;
    walk->is_conditional |= is_operation(expr, OPERATOR_SELECT);
    for (int i = 0; expr->kind == EXPR_LOAD && i < expr->place->subscript_count; i++)
        guess_from_subscript(walk, expr->place->variable, expr->place->subscripts[i]);
    bool wraps = is_operation(expr, OPERATOR_REMAINDER) || is_operation(expr, OPERATOR_AND);
    if (!wraps || expr->type != SCALAR_XP || reads_data(operand(expr, 1))) return false;
    Linear dividend = linear_of(operand(expr, 0));
    bool steps = false;
    for (const EnclosingLoop *around = walk->around; around; around = around->outer)
        steps |= take_term(&dividend, around->loop->loop.index) != 0;
    int64_t most = is_constant(operand(expr, 1)) ? ABS(number_of(operand(expr, 1))) : LOOSE_BOUND;
    EACH_TERM (term, &dividend)
        if (steps && most > 3) add_hint(walk, term->atom, (Interval){-most, most}, false);
    return false;
}

void guess_ranges(Tuner *tuner, const Scope *scope, const Stmt *stmt, GArray *guesses) {
    g_autoptr(GArray) hints = g_array_new(false, false, sizeof(RangeHint));
    walk_nest((NestWalk){tuner, stmt, guess_from, scope, .found = hints}, stmt);
    for (guint i = 0; i < hints->len; i++) {
        RangeGuess guess = g_array_index(hints, RangeHint, i).guess;
        if (guess.range.least <= guess.range.most && interval_fits(guess.range, ANY_XP))
            g_array_append_val(guesses, guess);
    }
}

const Expr *test_of_ranges(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    g_autoptr(GArray) guesses = g_array_new(false, false, sizeof(RangeGuess));
    guess_ranges(tuner, scope, loop, guesses);
    const Expr *test = NULL;
    for (guint i = 0; i < guesses->len; i++) {
        RangeGuess guess = g_array_index(guesses, RangeGuess, i);
        Interval known = atom_range(tuner, scope, guess.atom);
        bool is_read_anyway = same_expr(guess.atom, loop->loop.upper);
        if (!is_read_anyway && !is_safe(tuner, scope, guess.atom)) continue;
        const Expr *least = make_number(tuner, guess.range.least);
        const Expr *most = make_number(tuner, guess.range.most);
        if (known.least < guess.range.least)
            test = make_both(tuner, test,
                             make_binary(tuner, OPERATOR_GREATER_EQUAL, guess.atom, least));
        if (known.most > guess.range.most)
            test =
                make_both(tuner, test, make_binary(tuner, OPERATOR_LESS_EQUAL, guess.atom, most));
    }
    return test;
}

// Overlap

// The words of a variable that a nest may reach: from `first`, and before `end`.
typedef struct Footprint {
    const Variable *variable;
    Linear first, end;
    bool is_written, is_lost;
} Footprint;

static bool extend_limit(const NestWalk *walk, Linear *limit, const Linear *other, int sign) {
    Linear excess = *other;
    linear_add(&excess, limit, -1);
    if (proves(walk->tuner, NULL, sign, &excess, 0))
        *limit = *other;
    else if (!proves(walk->tuner, NULL, -sign, &excess, 0))
        return false;
    return true;
}

static Footprint footprint_of(const NestWalk *walk, const Place *place) {
    const Variable *variable = place->variable;
    Footprint footprint = {variable, address_of(place), .end = address_of(place)};
    bool keeps_within =
        !has_runtime_address(variable) || (variable->rebased && walk->tuner->bases_stay_in_memory);
    if (keeps_within) return (Footprint){variable, .end = {.constant = variable->type->words}};
    Interval range = sum_range(walk->tuner, walk->scope, &footprint.first);
    bool is_narrow = interval_fits(range, (Interval){-MEMORY_WORDS, MEMORY_WORDS});
    if (!find_extreme(walk, &footprint.first, false) || !find_extreme(walk, &footprint.end, true)) {
        footprint.first = (Linear){.constant = range.least};
        footprint.end = (Linear){.constant = range.most};
        footprint.is_lost = !is_narrow;
    }
    footprint.end.constant += place->type->words;
    EACH_TERM (term, &footprint.first) footprint.is_lost |= !is_safe(walk->tuner, NULL, term->atom);
    EACH_TERM (term, &footprint.end) footprint.is_lost |= !is_safe(walk->tuner, NULL, term->atom);
    return footprint;
}

static bool note_footprint(const Expr *expr, void *context) {
    NestWalk *walk = context;
    if (!is_element(expr) || is_declared_in(walk->nest, expr->place->variable)) return false;
    Footprint footprint = footprint_of(walk, expr->place);
    footprint.is_written =
        walk->stmt->kind == STMT_ASSIGN && walk->stmt->assign.place == expr->place;
    for (guint i = 0; i < walk->found->len; i++) {
        Footprint *known = &g_array_index(walk->found, Footprint, i);
        if (known->variable != footprint.variable) continue;
        known->is_written |= footprint.is_written;
        known->is_lost |= footprint.is_lost ||
                          !extend_limit(walk, &known->first, &footprint.first, -1) ||
                          !extend_limit(walk, &known->end, &footprint.end, 1);
        return false;
    }
    g_array_append_val(walk->found, footprint);
    return false;
}

static const Expr *address_at(Tuner *tuner, const Footprint *footprint, const Linear *offset) {
    Expr base = {EXPR_ADDRESS, SCALAR_XP, .span = tuner->span,
                 .place = load_of(tuner, footprint->variable)->place};
    return make_binary(tuner, OPERATOR_ADD, arena_copy(tuner->arena, &base, sizeof base),
                       expr_of(tuner, offset));
}

static const Expr *length_of(Tuner *tuner, const Footprint *footprint) {
    return minus(tuner, expr_of(tuner, &footprint->end), expr_of(tuner, &footprint->first));
}

static const Expr *at_most_unsigned(Tuner *tuner, const Expr *first, const Expr *second) {
    return make_binary(tuner, OPERATOR_LESS_EQUAL,
                       make_cast(tuner, OPERATOR_CONVERT, SCALAR_U16, plus(tuner, first, 0)),
                       make_cast(tuner, OPERATOR_CONVERT, SCALAR_U16, plus(tuner, second, 0)));
}

// Going round the 16-bit addresses from the end of one, the other must fit before its start.
static const Expr *lie_apart(Tuner *tuner, const Footprint *a, const Footprint *b) {
    const Expr *gap = minus(tuner, address_at(tuner, b, &b->first), address_at(tuner, a, &a->end));
    const Expr *room = minus(tuner, make_number(tuner, 0), length_of(tuner, a));
    return at_most_unsigned(tuner, gap, minus(tuner, room, length_of(tuner, b)));
}

static bool is_testable(const Footprint *footprint) {
    return !footprint->is_lost && footprint->variable->type->kind == TYPE_ARRAY;
}

const Expr *test_of_overlap(Tuner *tuner, const Stmt *list) {
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Footprint));
    const Stmt *nest = AS_BLOCK(list);
    walk_nest((NestWalk){tuner, nest, note_footprint, .found = found}, nest);
    const Expr *test = NULL;
    const Footprint *footprints = (Footprint *)found->data;
    for (const Footprint *a = footprints; a < footprints + found->len; a++) {
        if (has_runtime_address(a->variable) && may_be_register(tuner, a->variable)) {
            if (!is_testable(a)) return NULL;
            const Expr *last = minus(tuner, make_number(tuner, MEMORY_WORDS), length_of(tuner, a));
            test = make_both(tuner, test,
                             at_most_unsigned(tuner, address_at(tuner, a, &a->first), last));
        }
        for (const Footprint *b = footprints; b < a; b++) {
            if ((!a->is_written && !b->is_written) ||
                (!has_runtime_address(a->variable) && !has_runtime_address(b->variable)) ||
                !may_alias(tuner, a->variable, b->variable))
                continue;
            if (!is_testable(a) || !is_testable(b)) return NULL;
            test = make_both(tuner, test, lie_apart(tuner, a, b));
        }
    }
    return test ? test : make_constant(tuner, SCALAR_U1, true);
}
