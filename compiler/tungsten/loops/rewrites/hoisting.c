// Moves work that each round repeats to before the loop, or after it.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

const Stmt *hoist_shift(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *declaration = loop->loop.body, *setter = declaration ? declaration->next : NULL;
    if (!setter || declaration->kind != STMT_DECLARE ||
        !facts_of(tuner, declaration->variable)->is_shift || setter->kind != STMT_ASSIGN ||
        setter->assign.place->variable != declaration->variable ||
        changes(tuner, loop, setter->assign.value) || !is_safe(tuner, scope, setter->assign.value))
        return NULL;
    List result = {0};
    add(tuner, &result, declaration);
    add(tuner, &result, setter);
    add(tuner, &result, with_body(tuner, loop, setter->next));
    return with_fresh_locals(tuner, result.first);
}

// Overwritten values

typedef struct LastStore {
    Tuner *tuner;
    const Stmt *loop, *store;
} LastStore;

static bool differs_after_loop(const Expr *expr, void *context) {
    const LastStore *last = context;
    if (expr->kind != EXPR_LOAD) return false;
    EACH_STATEMENT (later, last->store)
        if (writes_to(last->tuner, later, expr->place->variable)) return true;
    return declares(last->loop->loop.body, expr->place->variable);
}

static bool is_needed_only_last(Tuner *tuner, const Scope *scope, const Stmt *loop,
                                const Stmt *store) {
    if (store->kind != STMT_ASSIGN) return false;
    const Place *place = store->assign.place;
    LastStore last = {tuner, loop, store};
    const Expr *value = store->assign.value;
    if (moves_in(tuner, loop, place) || declares(loop->loop.body, place->variable) ||
        any_subexpression(value, differs_after_loop, &last) || may_fault(value) ||
        may_fault(make_load(tuner, place)))
        return false;
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    int count = 0;
    EACH_USE (use, &uses) count += same_place(use->place, place);
    return count == 1 && stands_alone(&uses, place, &(bool){0});
}

const Stmt *keep_last_store(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *store = loop->loop.body;
    while (store && !is_needed_only_last(tuner, scope, loop, store)) store = store->next;
    if (!store || bounds_may_fault(loop)) return NULL;
    List body = {0}, result = {0};
    EACH_STATEMENT (stmt, loop->loop.body)
        if (stmt != store) add(tuner, &body, stmt);
    add_loop(tuner, &result, loop, NULL, NULL, body.first);
    const Stmt *last = body_at(tuner, with_body(tuner, loop, alone(tuner, store)),
                               plus(tuner, loop->loop.upper, -1));
    add_all(tuner, &result, if_it_runs(tuner, scope, loop, last));
    return result.first;
}

// What a band of vectors leaves the same

// The vectoriser sees by itself that a fixed element of an array that nothing writes stays the
// same.
static const Use *find_hoistable(const Uses *uses, bool *is_total) {
    EACH_USE (use, uses) {
        const Variable *array = use->place->variable;
        bool is_plain_to_see = !use->place->subscript_count && !has_runtime_address(array) &&
                               (use->writes || !writes_to(uses->tuner, uses->loop, array));
        EACH_USE (other, uses) is_plain_to_see &= !has_runtime_address(other->place->variable);
        if (!is_plain_scalar(array) && !is_plain_to_see && stands_alone(uses, use->place, is_total))
            return use;
    }
    return NULL;
}

typedef struct ChoiceSearch {
    Tuner *tuner;
    const Stmt *loop;
    const Expr *found;
} ChoiceSearch;

// A choice is lowered to branches, which would keep the loop from being a vector.
static bool is_fixed_choice(const Expr *expr, void *context) {
    ChoiceSearch *search = context;
    search->found = expr;
    return is_operation(expr, OPERATOR_SELECT) && !changes(search->tuner, search->loop, expr);
}

const Stmt *hoist_invariants_of_band(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    find_band(tuner, loop, &band);
    List before = {0}, after = {0};
    bool is_harmless = true, is_total;
    for (;;) {
        g_auto(Uses) uses = find_uses(tuner, scope, loop);
        const Use *use = find_hoistable(&uses, &is_total);
        if (!use) break;
        const Expr *element = make_load(tuner, use->place);
        const Expr *scalar =
            add_scalar_at(tuner, &before, use->stmt, use->place->variable->name, element);
        if (is_total)
            add(tuner, &after, assignment(tuner, element, scalar))->span = use->stmt->span;
        if (!is_total && is_narrow_integer(element->type))
            facts_of(tuner, scalar->place->variable)->range = atom_range(tuner, scope, element);
        is_harmless &= !is_total && is_safe(tuner, scope, element);
        loop = with_body(tuner, loop, replace_in_list(tuner, loop->loop.body, element, scalar));
    }
    ChoiceSearch search = {tuner, .loop = loop};
    while (any_expr(AS_BLOCK(loop->loop.body), is_fixed_choice, &search) &&
           !may_fault(search.found)) {
        const Expr *scalar = add_scalar(tuner, &before, "choice", search.found);
        is_harmless &= is_safe(tuner, scope, search.found);
        loop =
            with_body(tuner, loop, replace_in_list(tuner, loop->loop.body, search.found, scalar));
    }
    if (!before.first) return NULL;
    add(tuner, &before, loop);
    add_all(tuner, &before, after.first);
    return is_harmless ? before.first : if_band_runs(tuner, scope, &band, before.first);
}
