#include "compiler/tungsten/loops/analysis/counters.h"

bool find_step(const Stmt *stmt, Linear *step) {
    if (stmt->kind != STMT_ASSIGN || !is_narrow_integer(stmt->assign.value->type) ||
        !is_plain_scalar(stmt->assign.place->variable))
        return false;
    *step = linear_of(stmt->assign.value);
    return take_term(step, stmt->assign.place->variable) == 1;
}

bool find_countdown(Tuner *tuner, const Stmt *stmt, Countdown *countdown) {
    const Stmt *last = last_of(stmt->branch.body);
    Linear step;
    Ordering order;
    if (tuner->has_threads) return false; // it may be polling
    if (!last || !find_step(last, &step) || !linear_is_constant(&step) || ABS(step.constant) != 1 ||
        !as_ordering(stmt->branch.condition, &order) || order.low->type != SCALAR_XP ||
        may_fault(stmt->branch.condition) || any_expr(stmt, calls_writer, tuner))
        return false;
    *countdown = (Countdown){order.low, order.high};
    const Variable *counter = last->assign.place->variable;
    const Expr **bound = step.constant > 0 ? &countdown->high : &countdown->low;
    if (!is_load_of(step.constant > 0 ? order.low : order.high, counter) ||
        changes(tuner, stmt, *bound))
        return false;
    for (const Stmt *earlier = stmt->branch.body; earlier != last; earlier = earlier->next)
        if (writes_to(tuner, earlier, counter)) return false;
    if (order.is_strict) return true;
    Interval range = expr_range(tuner, NULL, *bound);
    *bound = plus(tuner, *bound, step.constant);
    return interval_fits(range, (Interval){-INT16_MAX, INT16_MAX - 1});
}
