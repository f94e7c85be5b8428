// What cannot be proved of a nest can often be tested before it runs: that its bounds keep each
// subscript within its dimension, and that its arrays lie apart.
#include "compiler/tungsten/loops/rewrites.h"

enum { LOOSE_BOUND = 4096 }; // of a shift whose period is known only at run time

// The loops around an expression, innermost first.
typedef struct Around {
    const Stmt *loop;
    const struct Around *outer;
} Around;

typedef struct Tour {
    Tuner *tuner;
    const Stmt *nest;
    ExprTest *visit;
    const Scope *outside, *scope;
    const Around *around;
    const Stmt *stmt;
    bool is_conditional;
    GArray *found;
} Tour;

static bool take_tour(Tour tour, const Stmt *stmt) {
    tour.stmt = stmt;
    if (any_own_expr(stmt, tour.visit, &tour)) return true;
    Parts parts;
    find_parts(stmt, &parts);
    Around around = {stmt, tour.around};
    for (int i = 0; i < 2; i++) {
        Tour inside = tour;
        if (stmt->kind == STMT_LOOP && !i) {
            inside.around = &around;
            inside.scope = scope_in_loop(tour.tuner, tour.scope, stmt);
        }
        inside.is_conditional |= stmt->kind == STMT_IF;
        EACH_STATEMENT (inner, parts.lists[i])
            if (take_tour(inside, inner)) return true;
    }
    return false;
}

// The least or greatest that a sum is over those loops. False if that is not the same throughout.
static bool find_extreme(const Tour *tour, Linear *sum, bool greatest) {
    for (const Around *around = tour->around; around; around = around->outer) {
        int64_t slope = take_term(sum, around->loop->loop.index);
        bool at_end = (slope > 0) == greatest;
        Linear bound = linear_of(at_end ? around->loop->loop.upper : around->loop->loop.lower);
        bound.constant -= at_end;
        linear_add(sum, &bound, slope);
    }
    EACH_TERM (term, sum)
        if (changes(tour->tuner, tour->nest, term->atom) || may_fault(term->atom)) return false;
    return !sum->lost;
}

// Ranges

// A sure guess comes from a subscript that is always evaluated, and overrules the others.
typedef struct Hunch {
    Guess guess;
    bool is_sure;
} Hunch;

static void add_hunch(Tour *tour, const Expr *atom, Interval range, bool is_sure) {
    if (atom->kind != EXPR_LOAD || atom->type != SCALAR_XP ||
        changes(tour->tuner, tour->nest, atom))
        return;
    for (guint i = 0; i < tour->found->len; i++) {
        Hunch *hunch = &g_array_index(tour->found, Hunch, i);
        Interval *old = &hunch->guess.range;
        if (!same_expr(hunch->guess.atom, atom)) continue;
        if (is_sure != hunch->is_sure)
            *old = is_sure ? range : *old;
        else if (is_sure)
            *old = intersect(*old, range);
        else
            *old = (Interval){MIN(old->least, range.least), MAX(old->most, range.most)};
        hunch->is_sure |= is_sure;
        return;
    }
    g_array_append_val(tour->found, ((Hunch){{atom, range}, is_sure}));
}

static void guess_from_subscript(Tour *tour, Subscript subscript) {
    int64_t extent = subscript.extent ? subscript.extent : MEMORY_WORDS / MAX(subscript.stride, 1);
    for (int greatest = 0; greatest < 2; greatest++) {
        Linear sum = linear_of(subscript.index);
        if (!find_extreme(tour, &sum, greatest)) continue;
        EACH_TERM (term, &sum) {
            int64_t times = ABS(term->times), low = -sum.constant, high = extent - 1 - sum.constant;
            Interval range = {-floor_quotient(-low, times), floor_quotient(high, times)};
            if (term->times < 0) range = (Interval){-range.most, -range.least};
            add_hunch(tour, term->atom, sum.count == 1 ? range : (Interval){-extent, extent},
                      sum.count == 1 && !tour->is_conditional);
        }
    }
}

static bool guess_from(const Expr *expr, void *context) {
    Tour *tour = context;
    tour->is_conditional |= is_operation(expr, OPERATOR_SELECT);
    for (int i = 0; expr->kind == EXPR_LOAD && i < expr->place->subscript_count; i++)
        guess_from_subscript(tour, expr->place->subscripts[i]);
    bool wraps = is_operation(expr, OPERATOR_REMAINDER) || is_operation(expr, OPERATOR_AND);
    if (!wraps || expr->type != SCALAR_XP || reads_data(operand(expr, 1))) return false;
    Linear dividend = linear_of(operand(expr, 0));
    bool steps = false;
    for (const Around *around = tour->around; around; around = around->outer)
        steps |= take_term(&dividend, around->loop->loop.index) != 0;
    int64_t most = is_constant(operand(expr, 1)) ? ABS(number_of(operand(expr, 1))) : LOOSE_BOUND;
    EACH_TERM (term, &dividend)
        if (steps && most > 3) add_hunch(tour, term->atom, (Interval){-most, most}, false);
    return false;
}

void guess_ranges(Tuner *tuner, const Scope *scope, const Stmt *loop, GArray *guesses) {
    g_autoptr(GArray) hunches = g_array_new(false, false, sizeof(Hunch));
    take_tour((Tour){tuner, loop, guess_from, scope, scope, .found = hunches}, loop);
    for (guint i = 0; i < hunches->len; i++) {
        Guess guess = g_array_index(hunches, Hunch, i).guess;
        if (guess.range.least <= guess.range.most && interval_fits(guess.range, ANY_XP))
            g_array_append_val(guesses, guess);
    }
}

const Expr *test_of_ranges(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    g_autoptr(GArray) guesses = g_array_new(false, false, sizeof(Guess));
    guess_ranges(tuner, scope, loop, guesses);
    const Expr *test = NULL;
    for (guint i = 0; i < guesses->len; i++) {
        Guess guess = g_array_index(guesses, Guess, i);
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
typedef struct Stretch {
    const Variable *variable;
    Linear first, end;
    bool is_written, is_lost;
} Stretch;

static bool stretch_over(const Tour *tour, Linear *limit, const Linear *other, int sign) {
    Linear excess = *other;
    linear_add(&excess, limit, -1);
    if (proves(tour->tuner, NULL, sign, &excess, 0))
        *limit = *other;
    else if (!proves(tour->tuner, NULL, -sign, &excess, 0))
        return false;
    return true;
}

static Stretch stretch_of(const Tour *tour, const Place *place) {
    const Variable *variable = place->variable;
    Stretch stretch = {variable, address_of(place), .end = address_of(place)};
    bool keeps_within =
        !has_runtime_address(variable) || (variable->rebased && tour->tuner->bases_stay_in_memory);
    if (keeps_within) return (Stretch){variable, .end = {.constant = variable->type->words}};
    Interval range = sum_range(tour->tuner, tour->scope, &stretch.first);
    bool is_narrow = interval_fits(range, (Interval){-MEMORY_WORDS, MEMORY_WORDS});
    if (!find_extreme(tour, &stretch.first, false) || !find_extreme(tour, &stretch.end, true)) {
        stretch.first = (Linear){.constant = range.least};
        stretch.end = (Linear){.constant = range.most};
        stretch.is_lost = !is_narrow;
    }
    stretch.end.constant += place->type->words;
    EACH_TERM (term, &stretch.first) stretch.is_lost |= !is_safe(tour->tuner, NULL, term->atom);
    EACH_TERM (term, &stretch.end) stretch.is_lost |= !is_safe(tour->tuner, NULL, term->atom);
    return stretch;
}

static bool note_stretch(const Expr *expr, void *context) {
    Tour *tour = context;
    if (!is_element(expr) || is_declared_in(tour->nest, expr->place->variable)) return false;
    Stretch stretch = stretch_of(tour, expr->place);
    stretch.is_written = tour->stmt->kind == STMT_ASSIGN && tour->stmt->assign.place == expr->place;
    for (guint i = 0; i < tour->found->len; i++) {
        Stretch *known = &g_array_index(tour->found, Stretch, i);
        if (known->variable != stretch.variable) continue;
        known->is_written |= stretch.is_written;
        known->is_lost |= stretch.is_lost ||
                          !stretch_over(tour, &known->first, &stretch.first, -1) ||
                          !stretch_over(tour, &known->end, &stretch.end, 1);
        return false;
    }
    g_array_append_val(tour->found, stretch);
    return false;
}

static const Expr *address_at(Tuner *tuner, const Stretch *stretch, const Linear *offset) {
    Expr base = {EXPR_ADDRESS, SCALAR_XP, .span = tuner->span,
                 .place = load_of(tuner, stretch->variable)->place};
    return make_binary(tuner, OPERATOR_ADD, arena_copy(tuner->arena, &base, sizeof base),
                       expr_of(tuner, offset));
}

static const Expr *length_of(Tuner *tuner, const Stretch *stretch) {
    return minus(tuner, expr_of(tuner, &stretch->end), expr_of(tuner, &stretch->first));
}

static const Expr *at_most_unsigned(Tuner *tuner, const Expr *first, const Expr *second) {
    return make_binary(tuner, OPERATOR_LESS_EQUAL,
                       make_cast(tuner, OPERATOR_CONVERT, SCALAR_U16, plus(tuner, first, 0)),
                       make_cast(tuner, OPERATOR_CONVERT, SCALAR_U16, plus(tuner, second, 0)));
}

// Going round the 16-bit addresses from the end of one, the other must fit before its start.
static const Expr *lie_apart(Tuner *tuner, const Stretch *a, const Stretch *b) {
    const Expr *gap = minus(tuner, address_at(tuner, b, &b->first), address_at(tuner, a, &a->end));
    const Expr *room = minus(tuner, make_number(tuner, 0), length_of(tuner, a));
    return at_most_unsigned(tuner, gap, minus(tuner, room, length_of(tuner, b)));
}

static bool is_testable(const Stretch *stretch) {
    return !stretch->is_lost && stretch->variable->type->kind == TYPE_ARRAY;
}

const Expr *test_of_overlap(Tuner *tuner, const Stmt *list) {
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Stretch));
    Stmt nest = {STMT_BLOCK, .block.body = list};
    take_tour((Tour){tuner, &nest, note_stretch, .found = found}, &nest);
    const Expr *test = NULL;
    const Stretch *stretches = (Stretch *)found->data;
    for (const Stretch *a = stretches; a < stretches + found->len; a++) {
        if (has_runtime_address(a->variable) && may_be_register(tuner, a->variable)) {
            if (!is_testable(a)) return NULL;
            const Expr *last = minus(tuner, make_number(tuner, MEMORY_WORDS), length_of(tuner, a));
            test = make_both(tuner, test,
                             at_most_unsigned(tuner, address_at(tuner, a, &a->first), last));
        }
        for (const Stretch *b = stretches; b < a; b++) {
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
