// Induction variables: scalars that step evenly, and the index as a value.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

#include "compiler/tungsten/loops/analysis/counters.h"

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

// The index as a value

typedef struct Table {
    const Expr *index, *element;
    bool is_used;
} Table;

static const Expr *look_up_index(Tuner *tuner, const Expr *expr, void *context) {
    Table *table = context;
    if (!same_expr(expr, table->index))
        return expr->kind == EXPR_OPERATION || calls_formula(tuner, expr)
                   ? map_operands(tuner, expr, look_up_index, table)
                   : expr;
    table->is_used = true;
    return table->element;
}

// table[k] = table[k - step] + step, for k in [step, end)
static void count_on(Tuner *tuner, List *to, const Variable *table, int step, const Expr *end) {
    const Variable *index = new_index(tuner, "k.");
    const Expr *k = load_of(tuner, index),
               *earlier = element_of(tuner, table, plus(tuner, k, -step));
    const Stmt *body = assignment(tuner, element_of(tuner, table, k), plus(tuner, earlier, step));
    add(tuner, to, make_loop(tuner, index, make_number(tuner, step), end, body));
}

const Stmt *tabulate_index(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    const Stmt *inner = innermost_of(tuner, scope, loop, &band);
    if (!inner) return NULL;
    List result = {0};
    Table table = {load_of(tuner, inner->loop.index),
                   .element = add_round_array(tuner, scope, inner, &result, "count", SCALAR_XP)};
    const Stmt *body = map_list(tuner, band.body, look_up_index, &table);
    if (!table.is_used) return NULL;
    const Variable *array = table.element->place->variable;
    const Expr *lower = inner->loop.lower;
    const Expr *end = make_binary(tuner, OPERATOR_MAX, lower, inner->loop.upper);
    const Expr *rounds = minus(tuner, end, lower);
    add_assignment(tuner, &result, element_of(tuner, array, make_number(tuner, 0)), lower);
    count_on(tuner, &result, array, 1,
             make_binary(tuner, OPERATOR_MIN, rounds, make_number(tuner, MOST_LANES)));
    count_on(tuner, &result, array, MOST_LANES, rounds);
    add(tuner, &result, with_innermost(tuner, &band, body));
    return result.first;
}
