// A store is *silent* if it writes what is there already. The closures of graphs (shortest paths,
// widest paths, reachability) read one element of a row throughout the loop that renews that row:
//
//     j in [0, n) d[i][j] <- min(d[i][j], d[i][k] + d[k][j]);
//
// Round k stores to d[i][k], but silently unless d[k][k] is negative. A scalar can then stand for
// it.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

static bool absorbs(Operator outer, Operator inner) {
    static const Operator duals[][2] = {{OPERATOR_MIN, OPERATOR_MAX}, {OPERATOR_AND, OPERATOR_OR}};
    for (size_t i = 0; i < G_N_ELEMENTS(duals); i++)
        for (int side = 0; side < 2; side++)
            if (outer == duals[i][side] && inner == duals[i][!side]) return true;
    return false;
}

// A condition under which the value is `old` to the bit; NULL if none is known. Of two floats that
// are equal or unordered, `min` and `max` give the first. An integer sum may wrap.
static const Expr *condition_of_silence(Tuner *tuner, const Expr *value, const Expr *old) {
    const Expr *rival = other_operand(value, old);
    const Expr *term = rival ? other_operand(rival, old) : NULL;
    bool is_float = scalar_info[old->type].is_float;
    if (!term || old->type == SCALAR_EP || (is_float && rival != operand(value, 1))) return NULL;
    if (absorbs(value->operation.op, rival->operation.op))
        return make_constant(tuner, SCALAR_U1, true);
    if (!is_extreme(value) || !is_operation(rival, OPERATOR_ADD)) return NULL;
    Operator keeps = !is_float                           ? OPERATOR_EQUAL
                     : is_operation(value, OPERATOR_MIN) ? OPERATOR_GREATER_EQUAL
                                                         : OPERATOR_LESS_EQUAL;
    return make_binary(tuner, keeps, term, make_constant(tuner, old->type, 0));
}

// A band whose last statement is its one store.
typedef struct Renewal {
    Tuner *tuner;
    const Scope *outside, *around; // of the band, and of its innermost loop
    Band band;
    const Stmt *inner;
    const Expr *target, *value;
    const Expr *element, *round; // that the store reaches in that round of the innermost loop
    const Expr *condition;
} Renewal;

static const Expr *round_of_meeting(const Renewal *renewal, const Expr *element) {
    Linear gap = address_of(element->place), store = address_of(renewal->target->place);
    int64_t stride = take_term(&store, renewal->inner->loop.index);
    linear_add(&gap, &store, -1);
    if (!stride || gap.lost || gap.constant % stride) return NULL;
    gap.constant /= stride;
    for (int i = 0; i < gap.count; i++) {
        if (gap.terms[i].times % stride) return NULL;
        gap.terms[i].times /= stride;
    }
    const Expr *round = expr_of(renewal->tuner, &gap);
    return changes(renewal->tuner, renewal->inner, round) ? NULL : round;
}

// Whether the band's other rounds leave the element alone.
static bool is_spared(const Renewal *renewal, const Scope *scope, const Band *band,
                      const Expr *element) {
    Tuner *tuner = renewal->tuner;
    if (element->kind != EXPR_LOAD || moves_in(tuner, band->loops[0], element->place) ||
        is_declared_in(band->loops[0], element->place->variable))
        return false;
    const Expr *index = load_of(tuner, renewal->inner->loop.index);
    const Stmt *store = assignment(tuner, renewal->target, element);
    List others = {0};
    add_if(tuner, &others, make_binary(tuner, OPERATOR_LESS, index, renewal->round), store, NULL);
    add_if(tuner, &others, make_binary(tuner, OPERATOR_GREATER, index, renewal->round), store,
           NULL);
    g_auto(Uses) uses = find_uses(tuner, scope, with_innermost(tuner, band, others.first));
    bool is_written;
    return stands_alone(&uses, element->place, &is_written) && !is_written;
}

// The test comes before the band, so it may read only what the band is sure to, and to keep.
static bool can_be_tested_first(const Renewal *renewal) {
    Tuner *tuner = renewal->tuner;
    const Stmt *inner = renewal->inner;
    return is_constant(renewal->condition) ||
           (proves_order(tuner, renewal->around, inner->loop.lower, renewal->round, 0) &&
            proves_order(tuner, renewal->around, renewal->round, inner->loop.upper, 1) &&
            is_spared(renewal, renewal->outside, &renewal->band, operand(renewal->condition, 0)));
}

static bool is_stored_silently(const Expr *expr, void *context) {
    Renewal *renewal = context;
    Tuner *tuner = renewal->tuner;
    if (!is_load_of(expr, renewal->target->place->variable) ||
        expr->place->type != renewal->target->place->type ||
        moves_in(tuner, renewal->inner, expr->place))
        return false;
    renewal->element = expr;
    renewal->round = round_of_meeting(renewal, expr);
    if (!renewal->round) return false;
    const Expr *then = replace_in_expr(tuner, renewal->value, renewal->target, expr);
    then = replace_in_expr(tuner, then, load_of(tuner, renewal->inner->loop.index), renewal->round);
    renewal->condition = condition_of_silence(tuner, then, expr);
    Band row = {1, {renewal->inner}, renewal->band.body};
    return renewal->condition && is_spared(renewal, renewal->around, &row, expr) &&
           can_be_tested_first(renewal);
}

// A local scalar that is set just before the store counts as part of its value.
static bool find_renewal(Renewal *renewal) {
    Tuner *tuner = renewal->tuner;
    const Stmt *body = renewal->band.body, *store = last_of(body);
    if (!store || store->kind != STMT_ASSIGN) return false;
    renewal->target = make_load(tuner, store->assign.place);
    renewal->value = store->assign.value;
    for (const Stmt *stmt = body; stmt != store; stmt = stmt->next) {
        if (stmt->kind != STMT_ASSIGN) continue;
        const Variable *local = stmt->assign.place->variable;
        if (!is_plain_scalar(local) || !declares(body, local)) return false;
        if (stmt->next == store)
            renewal->value =
                replace_in_expr(tuner, renewal->value, load_of(tuner, local), stmt->assign.value);
    }
    return is_even_element(tuner, renewal->inner, renewal->target) &&
           !declares(body, store->assign.place->variable) && !may_fault(renewal->value) &&
           !any_subexpression(renewal->value, is_choice, NULL);
}

const Stmt *hoist_past_silent_store(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Renewal renewal = {tuner, scope, .around = scope};
    Band *band = &renewal.band;
    renewal.inner = innermost_of(tuner, scope, loop, band);
    if (!renewal.inner || !find_renewal(&renewal)) return NULL;
    Band outer = *band;
    outer.depth--;
    for (int level = 0; level < outer.depth; level++)
        renewal.around = scope_in_loop(tuner, renewal.around, band->loops[level]);
    if (!any_subexpression(renewal.value, is_stored_silently, &renewal)) return NULL;
    List row = {0};
    const Expr *held = add_scalar_at(tuner, &row, last_of(band->body), "held", renewal.element);
    add(tuner, &row,
        with_body(tuner, renewal.inner, replace_in_list(tuner, band->body, renewal.element, held)));
    Stmt *versions = add_if(tuner, &(List){0}, renewal.condition,
                            with_innermost(tuner, &outer, row.first), loop);
    versions->branch.likely = true;
    return if_band_runs(tuner, scope, band, versions);
}
