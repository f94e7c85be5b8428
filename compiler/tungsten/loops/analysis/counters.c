#include "compiler/tungsten/loops/analysis/counters.h"

bool find_step(const Stmt *stmt, Linear *step) {
    if (stmt->kind != STMT_ASSIGN || !is_narrow_integer(stmt->assign.value->type) ||
        !is_plain_scalar(stmt->assign.place->variable))
        return false;
    *step = linear_of(stmt->assign.value);
    return take_term(step, stmt->assign.place->variable) == 1;
}

static bool walks_with(const Expr *expr, void *counter) {
    if (!is_element(expr)) return false;
    Linear address = address_of(expr->place);
    return take_term(&address, counter) != 0;
}

// If so, the counter cannot go round all its values: no array is that long.
static bool is_a_subscript(const Stmt *list, const Variable *counter) {
    EACH_STATEMENT (stmt, list)
        if ((stmt->kind == STMT_LOOP && stmt->loop.upper && constant_rounds(stmt) > 0 &&
             is_a_subscript(stmt->loop.body, counter)) ||
            (any_own_expr(stmt, walks_with, (void *)counter) &&
             !any_own_expr(stmt, is_choice, NULL)))
            return true;
    return false;
}

// The list's one statement that writes the scalar, if it adds 1 or -1. Gives that, or else 0.
static int unit_step(Tuner *tuner, const Stmt *list, const Expr *counter) {
    int found = 0;
    EACH_STATEMENT (stmt, list) {
        if (counter->kind != EXPR_LOAD || !changes(tuner, stmt, counter)) continue;
        Linear step;
        if (found || !find_step(stmt, &step) || !same_place(stmt->assign.place, counter->place) ||
            !linear_is_constant(&step) || ABS(step.constant) != 1)
            return 0;
        found = (int)step.constant;
    }
    return found;
}

// An inclusive bound at the very end of the type is never passed.
static const Expr *just_past(Tuner *tuner, const Expr *bound, int step, bool must_end) {
    int last = step > 0 ? INT16_MAX - 1 : -INT16_MAX;
    Interval range = expr_range(tuner, NULL, bound);
    if (step > 0 ? range.most <= last : range.least >= last) return plus(tuner, bound, step);
    bound =
        make_binary(tuner, step > 0 ? OPERATOR_MIN : OPERATOR_MAX, bound, make_number(tuner, last));
    return must_end ? plus(tuner, bound, step) : NULL;
}

bool find_countdown(Tuner *tuner, const Stmt *stmt, Countdown *countdown) {
    const Expr *test = stmt->branch.condition;
    Ordering order;
    bool is_ordered = as_ordering(test, &order);
    if (tuner->has_threads) return false; // it may be polling
    if (!(is_ordered || is_operation(test, OPERATOR_NOT_EQUAL)) ||
        operand(test, 0)->type != SCALAR_XP || may_fault(test) ||
        any_expr(stmt, calls_writer, tuner))
        return false;
    int side = changes(tuner, stmt, operand(test, 1));
    const Expr *counter = operand(test, side), *bound = operand(test, !side);
    int step = unit_step(tuner, stmt->branch.body, counter);
    if (!step || changes(tuner, stmt, bound) ||
        (is_ordered && counter != (step > 0 ? order.low : order.high)))
        return false;
    bool must_end = is_a_subscript(stmt->branch.body, counter->place->variable);
    if (is_ordered && !order.is_strict) bound = just_past(tuner, bound, step, must_end);
    *countdown = (Countdown){counter, bound, step, !is_ordered};
    return bound && (is_ordered || must_end);
}
