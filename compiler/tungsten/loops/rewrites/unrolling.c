// Does a loop's rounds in strips, or writes them out one by one.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

enum { MOST_UNROLLED = 16 }; // rounds

const Stmt *strip_mine(Tuner *tuner, const Scope *scope, const Stmt *loop, int length) {
    const Expr *lower = loop->loop.lower, *zero = make_number(tuner, 0);
    const Expr *size = make_number(tuner, length), *rounds = minus(tuner, loop->loop.upper, lower);
    if (most_rounds(tuner, scope, loop) > INT16_MAX) return NULL;
    const Expr *strips = make_binary(tuner, OPERATOR_DIVIDE, rounds, size);
    Stmt outer = *loop, inner = *loop;
    outer.loop.index = new_index(tuner, "strip.");
    inner.loop.index = new_index(tuner, loop->loop.index->name);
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
    const Stmt *loop = context;
    if (expr->kind != EXPR_OPERATION || expr->operation.op <= OPERATOR_SUBTRACT || reads_data(expr))
        return false;
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    const Variable *index = loop->loop.index;
    if (is_operation(expr, OPERATOR_MULTIPLY) && (is_constant(a) || is_constant(b))) return false;
    if (mentions(expr, index)) return true;
    // As a width that each stage doubles is.
    EACH_STATEMENT (stmt, loop->loop.body)
        if (stmt->kind == STMT_ASSIGN && !reads_data(stmt->assign.value) &&
            mentions(expr, stmt->assign.place->variable))
            return true;
    return false;
}

static bool is_looked_up(const Expr *expr, void *context) {
    const Stmt *loop = context;
    if (!is_element(expr) || !mentions(expr, loop->loop.index)) return false;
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
    if (rounds > MOST_LANES + 1 &&
        (split_range(tuner, scope, loop) || split_by_period(tuner, scope, loop)))
        return false;
    return any_expr(loop, settles_something, (void *)loop);
}
