// Cuts a loop's rounds into pieces, in each of which a condition or a subscript is simpler.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

enum { MOST_PERIODS = 3 }; // of a division, that become ranges of their own

// A search through a loop for a reason to cut it.
typedef struct CutSearch {
    Tuner *tuner;
    const Scope *outside, *scope; // of the loop, and of the statement at hand
    const Stmt *loop, *stmt;
    ExprTest *test;
    const Expr *found;
    int period;
} CutSearch;

static bool search_statement(const Scope *scope, const Stmt *stmt, void *context) {
    CutSearch *search = context;
    search->scope = scope;
    search->stmt = stmt;
    return stmt != search->loop && any_own_expr(stmt, search->test, search);
}

static bool find_cut(CutSearch *search) {
    return any_in_scope(search->tuner, search->outside, search->loop, search_statement, search);
}

// Unswitching

static bool find_fixed_part(CutSearch *search, const Expr *condition, bool is_evaluated) {
    Tuner *tuner = search->tuner;
    if (!changes(tuner, search->loop, condition)) {
        search->found = condition;
        return !may_fault(condition) &&
               (is_evaluated || is_safe(tuner, search->outside, condition));
    }
    bool joins = condition->kind == EXPR_OPERATION && operand(condition, 0)->type == SCALAR_U1;
    for (int i = 0; joins && i < operator_arity(condition->operation.op); i++)
        if (find_fixed_part(search, operand(condition, i), false)) return true;
    return false;
}

static bool is_fixed_choice(const Expr *expr, void *context) {
    CutSearch *search = context;
    const Stmt *stmt = search->stmt;
    if (stmt->kind == STMT_IF && expr == stmt->branch.condition)
        return find_fixed_part(search, expr, is_in_list(stmt, search->loop->loop.body));
    return is_operation(expr, OPERATOR_SELECT) && changes(search->tuner, search->loop, expr) &&
           find_fixed_part(search, operand(expr, 0), false);
}

const Stmt *unswitch(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    CutSearch search = {tuner, scope, .loop = loop, .test = is_fixed_choice};
    if (!find_cut(&search)) return NULL;
    const Stmt *ways[2];
    for (int truth = 0; truth < 2; truth++)
        ways[truth] = replace_in_list(tuner, alone(tuner, loop), search.found,
                                      make_constant(tuner, SCALAR_U1, truth));
    Stmt *branch = add_if(tuner, &(List){0}, search.found, ways[true], ways[false]);
    if (search.stmt->kind == STMT_IF && search.stmt->branch.condition == search.found) {
        branch->span = search.stmt->span;
        branch->branch.likely = search.stmt->branch.likely;
    }
    return is_safe(tuner, scope, search.found) ? branch : if_it_runs(tuner, scope, loop, branch);
}

// Ranges

// Finds the round from which `sum + constant` has another sign, if that may be within the range.
static bool find_turning_point(CutSearch *search, Linear sum, int64_t constant) {
    Tuner *tuner = search->tuner;
    sum.constant += constant;
    Linear rest = sum, point = {0};
    int64_t slope = take_term(&rest, search->loop->loop.index);
    if (!slope || rest.lost || (ABS(slope) > 1 && rest.count)) return false;
    EACH_TERM (term, &rest)
        if (changes(tuner, search->loop, term->atom) ||
            !is_safe(tuner, search->outside, term->atom))
            return false;
    linear_add(&point, &rest, slope > 0 ? -1 : 1);
    point.constant = slope > 0 ? -floor_quotient(rest.constant, slope)
                               : floor_quotient(rest.constant, -slope) + 1;
    if (!is_exact(tuner, search->outside, &point) || proves(tuner, search->scope, 1, &sum, 0) ||
        proves(tuner, search->scope, -1, &sum, 1))
        return false;
    search->found = expr_of(tuner, &point);
    return true;
}

static bool crosses_a_multiple(CutSearch *search, const Division *division) {
    Interval quotients = likely_quotients(search->tuner, search->scope, division);
    for (int64_t q = quotients.least + 1; q <= quotients.most; q++) {
        if (quotients.most - quotients.least > MOST_PERIODS) break;
        Linear sum = division->dividend;
        linear_add(&sum, &division->divisor, -q);
        if (find_turning_point(search, sum, 0)) return true;
    }
    return false;
}

static bool turns_in_range(const Expr *expr, void *context) {
    CutSearch *search = context;
    if (expr->kind != EXPR_OPERATION || !is_narrow_integer(operand(expr, 0)->type) ||
        operator_arity(expr->operation.op) != 2 || expr->operation.op <= OPERATOR_MULTIPLY)
        return false;
    Operator op = expr->operation.op;
    Division division;
    if (as_division(search->tuner, search->scope, expr, &division))
        return crosses_a_multiple(search, &division);
    Linear lead; // of the first operand over the second
    if ((!is_extreme(expr) && !operator_compares(op)) ||
        !exact_difference(search->tuner, search->scope, operand(expr, 0), operand(expr, 1), &lead))
        return false;
    bool turns_at_zero = op != OPERATOR_LESS_EQUAL && op != OPERATOR_GREATER;
    bool turns_after = !is_extreme(expr) && op != OPERATOR_LESS && op != OPERATOR_GREATER_EQUAL;
    return (turns_at_zero && find_turning_point(search, lead, 0)) ||
           (turns_after && find_turning_point(search, lead, -1));
}

// A remainder by a constant, of a part that moves by less than a period and one that stays.
typedef struct Shift {
    Linear moving, fixed;
    int64_t period;
} Shift;

static bool as_long_shift(const CutSearch *search, const Expr *expr, Shift *shift) {
    Tuner *tuner = search->tuner;
    Division division;
    if (expr->type != SCALAR_XP || !is_operation(expr, OPERATOR_REMAINDER) ||
        !as_division(tuner, search->scope, expr, &division) || division.divisor.count ||
        !is_exact(tuner, search->scope, &division.dividend))
        return false;
    *shift =
        (Shift){.fixed.constant = division.dividend.constant, .period = division.divisor.constant};
    EACH_TERM (term, &division.dividend) {
        Linear *part = changes(tuner, search->loop, term->atom) ? &shift->moving : &shift->fixed;
        part->terms[part->count++] = *term;
    }
    Interval moving = sum_range(tuner, search->scope, &shift->moving);
    Interval fixed = sum_range(tuner, search->outside, &shift->fixed);
    return shift->moving.count && moving.most - moving.least < shift->period &&
           fixed.most - fixed.least >= shift->period && interval_fits(fixed, ANY_XP) &&
           interval_fits((Interval){moving.least, moving.most + shift->period}, ANY_XP) &&
           is_safe(tuner, search->outside, expr_of(tuner, &shift->fixed));
}

static bool is_long_shift(const Expr *expr, void *context) {
    CutSearch *search = context;
    search->found = expr;
    return as_long_shift(search, expr, &(Shift){0});
}

static bool is_found_but_no_shift(const Expr *expr, void *context) {
    const CutSearch *search = context;
    return same_expr(expr, search->found) && !as_long_shift(search, expr, &(Shift){0});
}

const Stmt *reduce_shift(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    CutSearch search = {tuner, scope, .loop = loop, .test = is_long_shift};
    Shift shift;
    if (!find_cut(&search) || !as_long_shift(&search, search.found, &shift)) return NULL;
    search.test = is_found_but_no_shift;
    if (find_cut(&search)) return NULL;
    List result = {0};
    const Expr *period = make_number(tuner, shift.period);
    const Expr *part =
        add_scalar(tuner, &result, "shift",
                   make_binary(tuner, OPERATOR_REMAINDER, expr_of(tuner, &shift.fixed), period));
    facts_of(tuner, part->place->variable)->range = (Interval){0, shift.period - 1};
    facts_of(tuner, part->place->variable)->is_shift = true;
    part = make_binary(tuner, OPERATOR_ADD, expr_of(tuner, &shift.moving), part);
    add(tuner, &result,
        with_body(tuner, loop,
                  replace_in_list(tuner, loop->loop.body, search.found,
                                  make_binary(tuner, OPERATOR_REMAINDER, part, period))));
    return result.first;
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
    CutSearch search = {tuner, scope, .loop = loop, .test = turns_in_range};
    return find_cut(&search) ? cut_at(tuner, loop, &search.found, 1) : NULL;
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
            CutSearch search = {tuner, scope, store->scope, .loop = loop};
            const Expr *points[2];
            int count = 0;
            Linear rest = gap;
            bool rises = take_term(&rest, loop->loop.index) > 0;
            for (int past = 0; past < 2; past++)
                if (find_turning_point(&search, gap, rises ? -past : past - 1))
                    points[count++] = search.found;
            if (count) return cut_at(tuner, loop, points, count);
        }
    }
    return NULL;
}

// Periods

static bool has_period(const Expr *expr, void *context) {
    CutSearch *search = context;
    Division division;
    if (!as_division(search->tuner, search->scope, expr, &division) || division.divisor.count)
        return false;
    int64_t slope = take_term(&division.dividend, search->loop->loop.index);
    search->period =
        (int)(division.divisor.constant / common_divisor(division.divisor.constant, slope));
    return search->period > 1 &&
           typical_rounds(search->tuner, search->outside, search->loop) >= 2 * search->period;
}

const Stmt *split_by_period(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    CutSearch search = {tuner, scope, .loop = loop, .test = has_period};
    const Stmt *strips = find_cut(&search) ? strip_mine(tuner, scope, loop, search.period) : NULL;
    if (!strips || search.period > SHORT_PERIOD) return strips;
    Stmt *outer = (Stmt *)(strips->kind == STMT_IF ? strips->branch.body : strips);
    outer->loop.body = unroll(tuner, scope, outer->loop.body);
    return strips;
}

// Exceptions

// Two assignments of one place, of which `condition` picks the first.
typedef struct Choice {
    const Expr *condition;
    Stmt ways[2];
} Choice;

static bool find_choice(const Stmt *list, Choice *choice) {
    if (is_lone(list, STMT_ASSIGN) && is_operation(list->assign.value, OPERATOR_SELECT)) {
        *choice = (Choice){operand(list->assign.value, 0), {*list, *list}};
        for (int i = 0; i < 2; i++)
            choice->ways[i].assign.value = operand(list->assign.value, 1 + i);
        return true;
    }
    if (!is_lone(list, STMT_IF) || !is_lone(list->branch.body, STMT_ASSIGN) ||
        !is_lone(list->branch.otherwise, STMT_ASSIGN))
        return false;
    *choice = (Choice){list->branch.condition, {*list->branch.body, *list->branch.otherwise}};
    return same_place(choice->ways[0].assign.place, choice->ways[1].assign.place);
}

const Stmt *patch_exception(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    Choice choice;
    if (tuner->has_threads || !find_band(tuner, loop, &band) || !find_choice(band.body, &choice))
        return NULL;
    bool is_second = is_operation(choice.condition, OPERATOR_NOT_EQUAL);
    if (!is_second && !is_operation(choice.condition, OPERATOR_EQUAL)) return NULL;
    const Stmt *rule = add(tuner, &(List){0}, &choice.ways[!is_second]);
    const Stmt *exception = add(tuner, &(List){0}, &choice.ways[is_second]);
    const Scope *inside = scope;
    for (int level = 0; level < band.depth; level++) {
        const Stmt *each = band.loops[level];
        if (bounds_may_fault(each)) return NULL;
        inside = scope_in_loop(tuner, inside, each);
    }
    const Expr *target = make_load(tuner, rule->assign.place);
    if (reads_data(choice.condition) || changes(tuner, rule, choice.condition) ||
        changes(tuner, rule, exception->assign.value) || !is_even_element(tuner, loop, target) ||
        !is_safe(tuner, inside, rule->assign.value))
        return NULL;
    List result = {0};
    g_auto(Uses) uses =
        find_uses(tuner, scope, add(tuner, &result, with_innermost(tuner, &band, rule)));
    if (band_dependences(&uses, &band) != DEPENDENCES_NONE) return NULL;
    EACH_USE (use, &uses)
        if (is_carried(&uses, &band, use, use)) return NULL;
    const Expr *equal = make_binary(tuner, OPERATOR_EQUAL, operand(choice.condition, 0),
                                    operand(choice.condition, 1));
    add(tuner, &result,
        with_innermost(tuner, &band, add_if(tuner, &(List){0}, equal, exception, NULL)));
    return result.first;
}
