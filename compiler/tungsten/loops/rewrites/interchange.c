// Exchanges a loop with the one inside it, and reshapes nests so that this can be done.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

// The least or greatest that an inner bound is in any round of the loop; NULL if it is not known.
static const Expr *extreme_bound(Tuner *tuner, const Scope *scope, const Stmt *loop,
                                 const Expr *bound, bool greatest) {
    if (!changes(tuner, loop, bound)) return bound;
    if (is_extreme(bound)) {
        const Expr *a = extreme_bound(tuner, scope, loop, operand(bound, 0), greatest);
        const Expr *b = extreme_bound(tuner, scope, loop, operand(bound, 1), greatest);
        return a && b ? make_binary(tuner, bound->operation.op, a, b) : NULL;
    }
    Linear sum = linear_of(bound);
    if (!is_exact(tuner, scope_in_loop(tuner, scope, loop), &sum)) return NULL;
    int64_t slope = take_term(&sum, loop->loop.index);
    if (ABS(slope) != 1 || changes(tuner, loop, expr_of(tuner, &sum))) return NULL;
    const Expr *end =
        (slope > 0) == greatest ? plus(tuner, loop->loop.upper, -1) : loop->loop.lower;
    return replace_in_expr(tuner, bound, load_of(tuner, loop->loop.index), end);
}

// `index >= bound`, or `index < bound`, as comparisons that split_range can take one by one.
static const Expr *within_bound(Tuner *tuner, const Expr *index, const Expr *bound, bool is_upper) {
    if (!is_extreme(bound))
        return make_binary(tuner, is_upper ? OPERATOR_LESS : OPERATOR_GREATER_EQUAL, index, bound);
    return make_binary(tuner,
                       is_operation(bound, OPERATOR_MIN) == is_upper ? OPERATOR_AND : OPERATOR_OR,
                       within_bound(tuner, index, operand(bound, 0), is_upper),
                       within_bound(tuner, index, operand(bound, 1), is_upper));
}

// Where the inner bounds change, the new outer loop covers them all, and a guard picks the rounds.
const Stmt *interchange(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *inner = loop->loop.body;
    if (!is_lone(inner, STMT_LOOP)) return NULL;
    const Expr *old[] = {inner->loop.lower, inner->loop.upper}, *bounds[2];
    const Stmt *body = inner->loop.body;
    for (int i = 0; i < 2; i++) {
        bounds[i] = extreme_bound(tuner, scope, loop, old[i], i);
        if (!bounds[i] || may_fault(bounds[i])) return NULL;
        if (bounds[i] == old[i]) continue;
        const Expr *guard = within_bound(tuner, load_of(tuner, inner->loop.index), old[i], i);
        body = add_if(tuner, &(List){0}, guard, body, NULL);
    }
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    EACH_USE (first, &uses)
        EACH_USE (second, &uses)
            if (may_conflict(&uses, first, second, "<>")) return NULL;
    const Stmt *exchanged =
        add_loop(tuner, &(List){0}, inner, bounds[0], bounds[1], with_body(tuner, loop, body));
    bool is_harmless = is_safe(tuner, scope, bounds[0]) && is_safe(tuner, scope, bounds[1]);
    return is_harmless ? exchanged : if_it_runs(tuner, scope, loop, exchanged);
}

const Stmt *embed_tail(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *inner = loop->loop.body;
    if (!inner || inner->kind != STMT_LOOP || !inner->next || holds_loop(inner->next)) return NULL;
    const Expr *upper = inner->loop.upper;
    if (!mentions(upper, loop->loop.index) || may_fault(upper)) return NULL;
    EACH_STATEMENT (stmt, inner)
        if (changes(tuner, stmt, upper) || changes(tuner, stmt, inner->loop.lower)) return NULL;
    scope = scope_in_loop(tuner, scope, loop);
    if (!proves_order(tuner, scope, inner->loop.lower, upper, 0) ||
        expr_range(tuner, scope, upper).most == INT16_MAX)
        return NULL;
    const Expr *is_early = within_bound(tuner, load_of(tuner, inner->loop.index), upper, true);
    const Stmt *body = add_if(tuner, &(List){0}, is_early, inner->loop.body, inner->next);
    return with_body(tuner, loop,
                     add_loop(tuner, &(List){0}, inner, NULL, plus(tuner, upper, 1), body));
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
    diagonal.loop.index = new_index(tuner, "diagonal.");
    const Stmt *body =
        body_at(tuner, inner, minus(tuner, load_of(tuner, diagonal.loop.index), index));
    body = add_loop(tuner, &(List){0}, &diagonal, lower, upper, body);
    return interchange(tuner, scope, with_body(tuner, loop, body));
}
