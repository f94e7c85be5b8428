// Rewrites that cut a loop's rounds into pieces, and keep their order.
#include "compiler/tungsten/loops/rewrites.h"

enum {
    MOST_PERIODS = 3,   // of a division, that become ranges of their own
    SHORT_PERIOD = 4,   // is unrolled at once
    MOST_UNROLLED = 16, // rounds
};

const Stmt *if_it_runs(Tuner *tuner, const Scope *scope, const Stmt *loop, const Stmt *list) {
    if (proves_order(tuner, scope, loop->loop.lower, loop->loop.upper, 1)) return list;
    const Expr *runs = make_binary(tuner, OPERATOR_LESS, loop->loop.lower, loop->loop.upper);
    return add_if(tuner, &(List){0}, runs, list, NULL);
}

const Stmt *if_band_runs(Tuner *tuner, const Scope *scope, const Band *band, const Stmt *list) {
    for (int level = band->depth; level--;)
        list = if_it_runs(tuner, scope, band->loops[level], list);
    return list;
}

// A search through a loop for a reason to cut it.
typedef struct Hunt {
    Tuner *tuner;
    const Scope *outside, *scope; // of the loop, and of the statement at hand
    const Stmt *loop, *stmt;
    ExprTest *test;
    const Expr *found;
    int period;
} Hunt;

static bool hunt_in(const Scope *scope, const Stmt *stmt, void *context) {
    Hunt *hunt = context;
    hunt->scope = scope;
    hunt->stmt = stmt;
    return stmt != hunt->loop && any_own_expr(stmt, hunt->test, hunt);
}

static bool run_hunt(Hunt *hunt) {
    return any_in_scope(hunt->tuner, hunt->outside, hunt->loop, hunt_in, hunt);
}

// Unswitching

static bool find_fixed_part(Hunt *hunt, const Expr *condition, bool is_evaluated) {
    Tuner *tuner = hunt->tuner;
    if (!changes(tuner, hunt->loop, condition)) {
        hunt->found = condition;
        return !may_fault(condition) && (is_evaluated || is_safe(tuner, hunt->outside, condition));
    }
    bool joins = condition->kind == EXPR_OPERATION && operand(condition, 0)->type == SCALAR_U1;
    for (int i = 0; joins && i < operator_arity(condition->operation.op); i++)
        if (find_fixed_part(hunt, operand(condition, i), false)) return true;
    return false;
}

static bool is_fixed_choice(const Expr *expr, void *context) {
    Hunt *hunt = context;
    const Stmt *stmt = hunt->stmt;
    if (stmt->kind == STMT_IF && expr == stmt->branch.condition)
        return find_fixed_part(hunt, expr, is_in_list(stmt, hunt->loop->loop.body));
    return is_operation(expr, OPERATOR_SELECT) && changes(hunt->tuner, hunt->loop, expr) &&
           find_fixed_part(hunt, operand(expr, 0), false);
}

const Stmt *unswitch(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Hunt hunt = {tuner, scope, .loop = loop, .test = is_fixed_choice};
    if (!run_hunt(&hunt)) return NULL;
    const Stmt *ways[2];
    for (int truth = 0; truth < 2; truth++)
        ways[truth] = replace_in_list(tuner, alone(tuner, loop), hunt.found,
                                      make_constant(tuner, SCALAR_U1, truth));
    Stmt *branch = add_if(tuner, &(List){0}, hunt.found, ways[true], ways[false]);
    if (hunt.stmt->kind == STMT_IF && hunt.stmt->branch.condition == hunt.found) {
        branch->span = hunt.stmt->span;
        branch->branch.likely = hunt.stmt->branch.likely;
    }
    return is_safe(tuner, scope, hunt.found) ? branch : if_it_runs(tuner, scope, loop, branch);
}

// Splitting

// Finds the round from which `sum + constant` has another sign, if that may be within the range.
static bool find_turning_point(Hunt *hunt, Linear sum, int64_t constant) {
    Tuner *tuner = hunt->tuner;
    sum.constant += constant;
    Linear rest = sum, point = {0};
    int64_t slope = take_term(&rest, hunt->loop->loop.index);
    if (!slope || rest.lost || (ABS(slope) > 1 && rest.count)) return false;
    EACH_TERM (term, &rest)
        if (changes(tuner, hunt->loop, term->atom) || !is_safe(tuner, hunt->outside, term->atom))
            return false;
    linear_add(&point, &rest, slope > 0 ? -1 : 1);
    point.constant = slope > 0 ? -floor_quotient(rest.constant, slope)
                               : floor_quotient(rest.constant, -slope) + 1;
    if (!is_exact(tuner, hunt->outside, &point) || proves(tuner, hunt->scope, 1, &sum, 0) ||
        proves(tuner, hunt->scope, -1, &sum, 1))
        return false;
    hunt->found = expr_of(tuner, &point);
    return true;
}

static bool crosses_a_multiple(Hunt *hunt, const Division *division) {
    Interval quotients = likely_quotients(hunt->tuner, hunt->scope, division);
    for (int64_t q = quotients.least + 1; q <= quotients.most; q++) {
        if (quotients.most - quotients.least > MOST_PERIODS) break;
        Linear sum = division->dividend;
        linear_add(&sum, &division->divisor, -q);
        if (find_turning_point(hunt, sum, 0)) return true;
    }
    return false;
}

static bool turns_in_range(const Expr *expr, void *context) {
    Hunt *hunt = context;
    if (expr->kind != EXPR_OPERATION || !is_narrow_integer(operand(expr, 0)->type) ||
        operator_arity(expr->operation.op) != 2 || expr->operation.op <= OPERATOR_MULTIPLY)
        return false;
    Operator op = expr->operation.op;
    Division division;
    if (as_division(hunt->tuner, hunt->scope, expr, &division))
        return crosses_a_multiple(hunt, &division);
    Linear lead; // of the first operand over the second
    if ((!is_extreme(expr) && !operator_compares(op)) ||
        !exact_difference(hunt->tuner, hunt->scope, operand(expr, 0), operand(expr, 1), &lead))
        return false;
    bool turns_at_zero = op != OPERATOR_LESS_EQUAL && op != OPERATOR_GREATER;
    bool turns_after = !is_extreme(expr) && op != OPERATOR_LESS && op != OPERATOR_GREATER_EQUAL;
    return (turns_at_zero && find_turning_point(hunt, lead, 0)) ||
           (turns_after && find_turning_point(hunt, lead, -1));
}

// A remainder by a constant, of a part that moves by less than a period and one that stays.
typedef struct Shift {
    Linear moving, fixed;
    int64_t period;
} Shift;

static bool as_long_shift(const Hunt *hunt, const Expr *expr, Shift *shift) {
    Tuner *tuner = hunt->tuner;
    Division division;
    if (expr->type != SCALAR_XP || !is_operation(expr, OPERATOR_REMAINDER) ||
        !as_division(tuner, hunt->scope, expr, &division) || division.divisor.count ||
        !is_exact(tuner, hunt->scope, &division.dividend))
        return false;
    *shift =
        (Shift){.fixed.constant = division.dividend.constant, .period = division.divisor.constant};
    EACH_TERM (term, &division.dividend) {
        Linear *part = changes(tuner, hunt->loop, term->atom) ? &shift->moving : &shift->fixed;
        part->terms[part->count++] = *term;
    }
    Interval moving = sum_range(tuner, hunt->scope, &shift->moving);
    Interval fixed = sum_range(tuner, hunt->outside, &shift->fixed);
    return shift->moving.count && moving.most - moving.least < shift->period &&
           fixed.most - fixed.least >= shift->period && interval_fits(fixed, ANY_XP) &&
           interval_fits((Interval){moving.least, moving.most + shift->period}, ANY_XP) &&
           is_safe(tuner, hunt->outside, expr_of(tuner, &shift->fixed));
}

static bool is_long_shift(const Expr *expr, void *context) {
    Hunt *hunt = context;
    hunt->found = expr;
    return as_long_shift(hunt, expr, &(Shift){0});
}

static bool is_found_but_no_shift(const Expr *expr, void *context) {
    const Hunt *hunt = context;
    return same_expr(expr, hunt->found) && !as_long_shift(hunt, expr, &(Shift){0});
}

const Stmt *reduce_shift(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Hunt hunt = {tuner, scope, .loop = loop, .test = is_long_shift};
    Shift shift;
    if (!run_hunt(&hunt) || !as_long_shift(&hunt, hunt.found, &shift)) return NULL;
    hunt.test = is_found_but_no_shift;
    if (run_hunt(&hunt)) return NULL;
    List result = {0};
    const Expr *period = make_number(tuner, shift.period);
    const Expr *part =
        add_scalar(tuner, &result, "shift",
                   make_binary(tuner, OPERATOR_REMAINDER, expr_of(tuner, &shift.fixed), period));
    usage_of(tuner, part->place->variable)->range = (Interval){0, shift.period - 1};
    usage_of(tuner, part->place->variable)->is_shift = true;
    part = make_binary(tuner, OPERATOR_ADD, expr_of(tuner, &shift.moving), part);
    add(tuner, &result,
        with_body(tuner, loop,
                  replace_in_list(tuner, loop->loop.body, hunt.found,
                                  make_binary(tuner, OPERATOR_REMAINDER, part, period))));
    return result.first;
}

const Stmt *hoist_shift(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *declaration = loop->loop.body, *setter = declaration ? declaration->next : NULL;
    if (!setter || declaration->kind != STMT_DECLARE ||
        !usage_of(tuner, declaration->variable)->is_shift || setter->kind != STMT_ASSIGN ||
        setter->assign.place->variable != declaration->variable ||
        changes(tuner, loop, setter->assign.value) || !is_safe(tuner, scope, setter->assign.value))
        return NULL;
    List result = {0};
    add(tuner, &result, declaration);
    add(tuner, &result, setter);
    add(tuner, &result, with_body(tuner, loop, setter->next));
    return with_fresh_locals(tuner, result.first);
}

// A loop for each stretch between the points, which ascend.
static const Stmt *cut_at(Tuner *tuner, const Stmt *loop, const Expr *const *points, int count) {
    const Expr *lower = loop->loop.lower, *upper = loop->loop.upper;
    List pieces = {0};
    for (int i = 0; i <= count; i++)
        add_loop(
            tuner, &pieces, loop, i ? make_binary(tuner, OPERATOR_MAX, lower, points[i - 1]) : NULL,
            i < count ? make_binary(tuner, OPERATOR_MIN, upper, points[i]) : NULL, loop->loop.body);
    return pieces.first;
}

const Stmt *split_range(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Hunt hunt = {tuner, scope, .loop = loop, .test = turns_in_range};
    return run_hunt(&hunt) ? cut_at(tuner, loop, &hunt.found, 1) : NULL;
}

const Stmt *split_at_meeting(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (holds_loop(loop->loop.body)) return NULL;
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    EACH_USE (store, &uses) {
        EACH_USE (other, &uses) {
            if (!store->writes || store->place->variable != other->place->variable) continue;
            Linear gap = store->address;
            linear_add(&gap, &other->address, -1);
            int64_t unit = 0;
            EACH_TERM (term, &gap) unit = common_divisor(unit, term->times);
            for (int i = 0; i < gap.count; i++) gap.terms[i].times /= unit;
            gap.constant = unit ? floor_quotient(gap.constant, unit) : 0;
            Hunt hunt = {tuner, scope, store->scope, .loop = loop};
            const Expr *points[2];
            int count = 0;
            Linear rest = gap;
            bool rises = take_term(&rest, loop->loop.index) > 0;
            for (int past = 0; past < 2; past++)
                if (find_turning_point(&hunt, gap, rises ? -past : past - 1))
                    points[count++] = hunt.found;
            if (count) return cut_at(tuner, loop, points, count);
        }
    }
    return NULL;
}

// Strips

const Stmt *strip_mine(Tuner *tuner, const Scope *scope, const Stmt *loop, int length) {
    const Expr *lower = loop->loop.lower, *zero = make_number(tuner, 0);
    const Expr *size = make_number(tuner, length), *rounds = minus(tuner, loop->loop.upper, lower);
    if (most_rounds(tuner, scope, loop) > INT16_MAX) return NULL;
    const Expr *strips = make_binary(tuner, OPERATOR_DIVIDE, rounds, size);
    Stmt outer = *loop, inner = *loop;
    outer.loop.index = new_index(tuner, new_scalar(tuner, "strip", SCALAR_XP));
    inner.loop.index = new_index(tuner, loop->loop.index);
    const Stmt *bodies[2];
    for (int is_rest = 0; is_rest < 2; is_rest++) {
        const Expr *strip = is_rest ? strips : load_of(tuner, outer.loop.index);
        const Expr *start = make_binary(tuner, OPERATOR_MULTIPLY, strip, size);
        start = make_binary(tuner, OPERATOR_ADD, lower, start);
        bodies[is_rest] = body_at(
            tuner, loop, make_binary(tuner, OPERATOR_ADD, start, load_of(tuner, inner.loop.index)));
    }
    List result = {0};
    add_loop(tuner, &result, &outer, zero, strips,
             add_loop(tuner, &(List){0}, &inner, zero, size, bodies[0]));
    add_loop(tuner, &result, &inner, zero, make_binary(tuner, OPERATOR_REMAINDER, rounds, size),
             bodies[1]);
    return if_it_runs(tuner, scope, loop, result.first);
}

const Stmt *unroll(Tuner *tuner, G_GNUC_UNUSED const Scope *scope, const Stmt *loop) {
    int rounds = constant_rounds(loop);
    List result = {0};
    for (int i = 0; i < rounds; i++) {
        const Stmt *body = body_at(tuner, loop, plus(tuner, loop->loop.lower, i));
        add_all(tuner, &result, with_fresh_locals(tuner, body));
    }
    return result.first;
}

// NULL if a loop in the list is not of constant length, or they come to more than `*spare` rounds.
static const Stmt *flattened(Tuner *tuner, const Stmt *list, int *spare) {
    List result = {0};
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind != STMT_LOOP) {
            if (holds_loop(add(tuner, &result, stmt))) return NULL;
            continue;
        }
        int rounds = constant_rounds(stmt);
        if (rounds == UNSET || rounds > *spare) return NULL;
        if (!holds_loop(stmt->loop.body)) *spare -= rounds;
        const Stmt *copies = flattened(tuner, unroll(tuner, NULL, stmt), spare);
        if (!copies) return NULL;
        add_all(tuner, &result, copies);
    }
    return result.first;
}

const Stmt *unroll_inside(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    enum { MOST_NODES = 64, MOST_TERMS = 9 };
    const Stmt *body = loop->loop.body;
    if (!holds_loop(body) || body->kind != STMT_DECLARE || body->next->kind != STMT_ASSIGN)
        return NULL;
    const Expr *first = body->next->assign.value;
    bool vanishes = is_constant(first) ? !scalar_info[first->type].is_float : is_element(first);
    if (!vanishes || count_nodes(body) > MOST_NODES ||
        typical_rounds(tuner, scope, loop) <= MOST_UNROLLED)
        return NULL;
    body = flattened(tuner, body, &(int){MOST_TERMS});
    return body && is_straight(body) ? with_body(tuner, loop, body) : NULL;
}

// A product, shift or division of subscripts, or a choice among them, that the index takes part in.
static bool bends_with_index(const Expr *expr, void *context) {
    const Hunt *hunt = context;
    if (expr->kind != EXPR_OPERATION || expr->operation.op <= OPERATOR_SUBTRACT || reads_data(expr))
        return false;
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    const Variable *index = hunt->loop->loop.index;
    if (is_operation(expr, OPERATOR_MULTIPLY) && (is_constant(a) || is_constant(b))) return false;
    if (mentions(expr, index)) return true;
    // As a width that each stage doubles is.
    EACH_STATEMENT (stmt, hunt->loop->loop.body)
        if (stmt->kind == STMT_ASSIGN && !reads_data(stmt->assign.value) &&
            mentions(expr, stmt->assign.place->variable))
            return true;
    return false;
}

static bool is_looked_up(const Expr *expr, void *context) {
    const Hunt *hunt = context;
    if (!is_element(expr) || !mentions(expr, hunt->loop->loop.index)) return false;
    const Variable *array = expr->place->variable;
    return is_narrow_integer(expr->type) && array->initial_words && !array->exported;
}

static bool settles_something(const Expr *expr, void *context) {
    return bends_with_index(expr, context) || is_looked_up(expr, context);
}

bool is_worth_unrolling(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    int rounds = constant_rounds(loop);
    if (rounds == UNSET || rounds > MOST_UNROLLED) return false;
    if (!holds_loop(loop->loop.body)) return rounds <= SHORT_PERIOD && scope;
    // The pieces of a longer loop over rows cost less than a copy for each.
    Hunt hunt = {tuner, scope, .loop = loop};
    if (rounds > MOST_LANES + 1 &&
        (split_range(tuner, scope, loop) || split_by_period(tuner, scope, loop)))
        return false;
    return any_expr(loop, settles_something, &hunt);
}

static bool has_period(const Expr *expr, void *context) {
    Hunt *hunt = context;
    Division division;
    if (!as_division(hunt->tuner, hunt->scope, expr, &division) || division.divisor.count)
        return false;
    int64_t slope = take_term(&division.dividend, hunt->loop->loop.index);
    hunt->period =
        (int)(division.divisor.constant / common_divisor(division.divisor.constant, slope));
    return hunt->period > 1 &&
           typical_rounds(hunt->tuner, hunt->outside, hunt->loop) >= 2 * hunt->period;
}

const Stmt *split_by_period(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Hunt hunt = {tuner, scope, .loop = loop, .test = has_period};
    const Stmt *strips = run_hunt(&hunt) ? strip_mine(tuner, scope, loop, hunt.period) : NULL;
    if (!strips || hunt.period > SHORT_PERIOD) return strips;
    Stmt *outer = (Stmt *)(strips->kind == STMT_IF ? strips->branch.body : strips);
    outer->loop.body = unroll(tuner, scope, outer->loop.body);
    return strips;
}

// The inner index counts from the outer one, so that the rounds that it picks out form a diagonal.
const Stmt *skew(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *inner = loop->loop.body;
    if (!is_lone(inner, STMT_LOOP) || holds_loop(inner->loop.body)) return NULL;
    const Expr *index = load_of(tuner, loop->loop.index);
    const Expr *lower = make_binary(tuner, OPERATOR_ADD, inner->loop.lower, index);
    const Expr *upper = make_binary(tuner, OPERATOR_ADD, inner->loop.upper, index);
    const Scope *inside = scope_in_loop(tuner, scope, loop);
    Linear rounds, before;
    if (!exact_difference(tuner, inside, upper, lower, &rounds) ||
        !exact_difference(tuner, inside, inner->loop.upper, inner->loop.lower, &before))
        return NULL;
    Stmt diagonal = *inner;
    diagonal.loop.index = new_index(tuner, new_scalar(tuner, "diagonal", SCALAR_XP));
    const Stmt *body =
        body_at(tuner, inner, minus(tuner, load_of(tuner, diagonal.loop.index), index));
    body = add_loop(tuner, &(List){0}, &diagonal, lower, upper, body);
    return interchange(tuner, scope, with_body(tuner, loop, body));
}
