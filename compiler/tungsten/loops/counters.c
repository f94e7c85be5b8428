// Scalars that count.
#include "compiler/tungsten/loops/rewrites.h"

// What an assignment adds to a 16-bit scalar. False if it does something else.
static bool find_step(const Stmt *stmt, Linear *step) {
    if (stmt->kind != STMT_ASSIGN || !is_narrow_integer(stmt->assign.value->type) ||
        !is_plain_scalar(stmt->assign.place->variable))
        return false;
    *step = linear_of(stmt->assign.value);
    return take_term(step, stmt->assign.place->variable) == 1;
}

// `while (low < high)`, or `<=`, where each round brings the two one closer.
typedef struct Countdown {
    const Expr *low, *high;
    bool inclusive;
} Countdown;

static bool find_countdown(Tuner *tuner, const Stmt *stmt, Countdown *countdown) {
    const Expr *test = stmt->branch.condition;
    const Stmt *last = stmt->branch.body;
    while (last && last->next) last = last->next;
    Linear step;
    if (!last || !find_step(last, &step) || !linear_is_constant(&step) || ABS(step.constant) != 1 ||
        test->kind != EXPR_OPERATION || test->operation.op < OPERATOR_LESS ||
        test->operation.op > OPERATOR_GREATER_EQUAL || operand(test, 0)->type != SCALAR_XP ||
        may_fault(test) || any_expr(stmt, calls_writer, tuner))
        return false;
    Operator op = test->operation.op;
    bool descends = op >= OPERATOR_GREATER;
    *countdown = (Countdown){operand(test, descends), operand(test, !descends),
                             op == OPERATOR_LESS_EQUAL || op == OPERATOR_GREATER_EQUAL};
    const Variable *counter = last->assign.place->variable;
    const Expr *moving = step.constant > 0 ? countdown->low : countdown->high;
    const Expr *bound = step.constant > 0 ? countdown->high : countdown->low;
    if (!is_load_of(moving, counter) || changes(tuner, stmt, bound)) return false;
    for (const Stmt *earlier = stmt->branch.body; earlier != last; earlier = earlier->next)
        if (writes_to(tuner, earlier, counter)) return false;
    if (!countdown->inclusive) return true;
    *(step.constant > 0 ? &countdown->high : &countdown->low) = plus(tuner, bound, step.constant);
    return interval_fits(expr_range(tuner, NULL, bound), (Interval){-INT16_MAX, INT16_MAX - 1});
}

bool is_counted_while(Tuner *tuner, const Stmt *stmt) {
    // Among threads it may be polling.
    return !tuner->has_threads && find_countdown(tuner, stmt, &(Countdown){0});
}

// The body still steps the counter, until close_induction sees to that.
void add_counted_while(Tuner *tuner, List *to, const Stmt *stmt, const Stmt *body) {
    Countdown countdown;
    find_countdown(tuner, stmt, &countdown);
    const Expr *lower = countdown.low, *upper = countdown.high;
    const Expr **moving = changes(tuner, stmt, lower) ? &lower : &upper;
    *moving = add_scalar(tuner, to, "start", *moving);
    const Variable *index = new_index(tuner, new_scalar(tuner, "round", SCALAR_XP));
    add(tuner, to, &(Stmt){STMT_LOOP, stmt->span, .loop = {index, lower, upper, body}});
}

// What a whole round adds to the variable, if it only adds what does not change.
static bool step_of_round(Tuner *tuner, const Scope *scope, const Stmt *loop,
                          const Variable *counter, Linear *total) {
    *total = (Linear){0};
    EACH_STATEMENT (stmt, loop->loop.body) {
        Linear step;
        if (!writes_to(tuner, stmt, counter)) continue;
        if (!find_step(stmt, &step) || may_fault(stmt->assign.value)) return false;
        EACH_TERM (term, &step)
            if (changes(tuner, loop, term->atom) || !is_safe(tuner, scope, term->atom))
                return false;
        linear_add(total, &step, 1);
    }
    return !total->lost;
}

static const Expr *counted_on(Tuner *tuner, const Expr *counter, const Expr *step,
                              const Expr *rounds) {
    const Expr *gain = make_binary(tuner, OPERATOR_MULTIPLY, rounds, step);
    gain = make_cast(tuner, OPERATOR_CONVERT, counter->type, gain);
    return make_binary(tuner, OPERATOR_ADD, counter, gain);
}

const Stmt *close_induction(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Linear total;
    const Stmt *first = loop->loop.body;
    while (first && !(find_step(first, &total) &&
                      step_of_round(tuner, scope, loop, first->assign.place->variable, &total)))
        first = first->next;
    if (!first) return NULL;
    const Expr *counter = make_load(tuner, first->assign.place), *step = expr_of(tuner, &total);
    const Expr *lower = loop->loop.lower, *index = load_of(tuner, loop->loop.index);
    const Expr *now = counted_on(tuner, counter, step, minus(tuner, index, lower));
    List body = {0}, result = {0};
    EACH_STATEMENT (stmt, loop->loop.body) {
        if (writes_to(tuner, stmt, counter->place->variable))
            now = replace_in_expr(tuner, stmt->assign.value, counter, now);
        else
            add_all(tuner, &body, replace_in_list(tuner, alone(tuner, stmt), counter, now));
    }
    add_loop(tuner, &result, loop, NULL, NULL, body.first);
    const Expr *end = make_binary(tuner, OPERATOR_MAX, lower, loop->loop.upper);
    add_assignment(tuner, &result, counter,
                   counted_on(tuner, counter, step, minus(tuner, end, lower)));
    result.last->span = first->span;
    return result.first;
}
