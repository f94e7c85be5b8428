// A walk forwards through a nest, which every rewrite relies on to finish its work.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

enum { LARGEST_SUBSTITUTE = 32 }; // in nodes

typedef struct Point {
    const Scope *scope;
    KnownValues values;
} Point;

static void simplify_into(Tuner *tuner, Point *point, const Stmt *list, List *out);

// What scalars hold

static const Expr *value_of(const KnownValues *values, const Variable *variable) {
    for (int i = 0; i < values->count; i++)
        if (values->known[i].variable == variable) return values->known[i].value;
    return NULL;
}

static void forget_changes(Tuner *tuner, KnownValues *values, const Stmt *stmt) {
    for (int i = values->count - 1; i >= 0; i--)
        if (writes_to(tuner, stmt, values->known[i].variable) ||
            changes(tuner, stmt, values->known[i].value))
            values->known[i] = values->known[--values->count];
}

static bool is_one_too_many(G_GNUC_UNUSED const Expr *expr, void *left) {
    return --*(int *)left < 0;
}

// A load is as good as its copy, and arithmetic on subscripts mostly vanishes into strides.
static void remember(KnownValues *values, const Variable *variable, const Expr *value) {
    bool is_cheap = is_constant(value) || value->kind == EXPR_LOAD || !reads_data(value);
    if (!is_plain_scalar(variable) || values->count == MAX_KNOWN || !is_cheap ||
        value->has_effects || is_checked(value) || mentions(value, variable) ||
        any_subexpression(value, is_one_too_many, &(int){LARGEST_SUBSTITUTE}))
        return;
    values->known[values->count].variable = variable;
    values->known[values->count++].value = value;
}

void follow_constants(Tuner *tuner, KnownValues *values, const Stmt *stmt) {
    if (stmt->kind == STMT_ASSIGN && is_constant(stmt->assign.value) &&
        is_plain_scalar(stmt->assign.place->variable)) {
        forget_changes(tuner, values, stmt);
        remember(values, stmt->assign.place->variable, stmt->assign.value);
    } else if (stmt->kind != STMT_DECLARE) {
        values->count = 0;
    }
}

// Expressions

static bool is_sum(const Expr *expr) {
    return expr->type == SCALAR_XP &&
           (is_operation(expr, OPERATOR_ADD) || is_operation(expr, OPERATOR_SUBTRACT) ||
            is_operation(expr, OPERATOR_MULTIPLY));
}

static const Expr *simplify_expr(Tuner *tuner, const Expr *expr, void *context);

static const Expr *simplify_part(Tuner *tuner, const Expr *expr, void *context) {
    const Point *point = context;
    tuner->fuel--;
    if (expr->kind == EXPR_LOAD && !is_element(expr)) {
        const Expr *value = value_of(&point->values, expr->place->variable);
        if (value) return simplify_part(tuner, value, &(Point){point->scope, .values.count = 0});
        if (!is_narrow_integer(expr->type)) return expr;
        Interval range = atom_range(tuner, point->scope, expr);
        return range.least == range.most ? make_constant(tuner, expr->type, range.least) : expr;
    }
    expr = map_operands(tuner, expr, is_sum(expr) ? simplify_part : simplify_expr, context);
    return fold(tuner, point->scope, expr);
}

// Sums of scalars are written out afresh, with like terms gathered.
static const Expr *simplify_expr(Tuner *tuner, const Expr *expr, void *context) {
    const Expr *simpler = simplify_part(tuner, expr, context);
    if (!is_sum(simpler) || reads_data(simpler) || may_fault(simpler)) return simpler;
    return plus(tuner, simpler, 0);
}

// Statements

static void simplify_assignment(Tuner *tuner, Point *point, const Stmt *stmt, List *out) {
    if (facts_of(tuner, stmt->assign.place->variable)->is_unread && !may_fault(stmt->assign.value))
        return;
    Stmt copy = *stmt;
    const Expr *destination = make_load(tuner, stmt->assign.place);
    destination = map_operands(tuner, destination, simplify_expr, point);
    copy.assign.place = destination->place;
    copy.assign.value = simplify_expr(tuner, stmt->assign.value, point);
    if (same_expr(destination, copy.assign.value) && !may_fault(destination)) return;
    Stmt *last = out->last;
    const Variable *variable = destination->place->variable;
    copy.next = NULL;
    if (last && last->kind == STMT_ASSIGN && last->assign.place->variable == variable &&
        is_plain_scalar(variable) && !mentions(copy.assign.value, variable) &&
        !may_fault(last->assign.value))
        *last = copy;
    else
        add(tuner, out, &copy);
    forget_changes(tuner, &point->values, &copy);
    remember(&point->values, copy.assign.place->variable, copy.assign.value);
}

// Dead assignments of a variable that the list declares.
static const Stmt *without_writes(Tuner *tuner, const Stmt *list, const Variable *variable) {
    List result = {0};
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind == STMT_ASSIGN && stmt->assign.place->variable == variable) continue;
        Stmt copy = *stmt;
        if (stmt->kind == STMT_LOOP) {
            copy.loop.body = without_writes(tuner, stmt->loop.body, variable);
            if (!copy.loop.body && !bounds_may_fault(stmt)) continue;
        } else if (stmt->kind == STMT_IF) {
            copy.branch.body = without_writes(tuner, stmt->branch.body, variable);
            copy.branch.otherwise = without_writes(tuner, stmt->branch.otherwise, variable);
            if (!copy.branch.body && !copy.branch.otherwise && !may_fault(copy.branch.condition))
                continue;
        }
        add(tuner, &result, &copy);
    }
    return result.first;
}

// A dead assignment may read the variable itself, but must not fault.
static bool needs_variable(const Stmt *stmt, void *variable) {
    if (stmt->kind == STMT_ASSIGN && stmt->assign.place->variable == variable)
        return may_fault(stmt->assign.value);
    return any_own_expr(stmt, loads_variable, variable);
}

static const Stmt *without_dead_locals(Tuner *tuner, const Stmt *list) {
    const Stmt *declaration = list;
    while (declaration && declaration->kind != STMT_DECLARE) declaration = declaration->next;
    if (!declaration) return list;
    const Stmt *rest = without_dead_locals(tuner, declaration->next), *user = rest;
    while (user && !any_statement(user, needs_variable, (void *)declaration->variable))
        user = user->next;
    if (user && rest == declaration->next) return list;
    List result = {0};
    for (; list != (user ? declaration->next : declaration); list = list->next)
        add(tuner, &result, list);
    add_all(tuner, &result, user ? rest : without_writes(tuner, rest, declaration->variable));
    return result.first;
}

// What a list declares cannot be read after it.
static void forget_locals(KnownValues *values, const Stmt *list) {
    EACH_STATEMENT (stmt, list)
        for (int i = values->count - 1; i >= 0 && stmt->kind == STMT_DECLARE; i--)
            if (mentions(values->known[i].value, stmt->variable))
                values->known[i] = values->known[--values->count];
}

static const Stmt *simplify_body(Tuner *tuner, Point *point, const Stmt *list) {
    List body = {0};
    simplify_into(tuner, point, list, &body);
    forget_locals(&point->values, body.first);
    return without_dead_locals(tuner, body.first);
}

// Either arm is one assignment of the same place, or nothing.
static bool merge_arms(Tuner *tuner, Point *point, const Stmt *branch, Stmt *merged) {
    const Stmt *arms[] = {branch->branch.body, branch->branch.otherwise};
    const Stmt *first = arms[0] ? arms[0] : arms[1];
    if (!is_lone(first, STMT_ASSIGN)) return false;
    const Expr *values[2];
    for (int i = 0; i < 2; i++) {
        if (arms[i] && !(is_lone(arms[i], STMT_ASSIGN) &&
                         same_place(arms[i]->assign.place, first->assign.place)))
            return false;
        values[i] = arms[i] ? arms[i]->assign.value
                            : simplify_expr(tuner, make_load(tuner, first->assign.place), point);
    }
    *merged = *first;
    merged->span = branch->span;
    merged->assign.value = choice_as_extreme(tuner, branch->branch.condition, values[0], values[1]);
    return merged->assign.value;
}

// Moves an assignment that is a `min` or a `max` out of a lone arm, to after the branch. NULL if
// there is none.
static const Stmt *peel_extreme(Tuner *tuner, Point *point, const Stmt *branch) {
    if (branch->branch.otherwise) return NULL;
    EACH_STATEMENT (stmt, branch->branch.body) {
        if (stmt->kind != STMT_ASSIGN) continue;
        const Expr *target = make_load(tuner, stmt->assign.place);
        const Expr *extreme = choice_as_extreme(tuner, branch->branch.condition, stmt->assign.value,
                                                simplify_expr(tuner, target, point));
        const Variable *variable = target->place->variable;
        if (!extreme || !is_plain_scalar(variable) ||
            count_mentions(AS_BLOCK(stmt->next), variable))
            continue;
        List rest = {0}, result = {0};
        EACH_STATEMENT (other, branch->branch.body)
            if (other != stmt) add(tuner, &rest, other);
        Stmt *remaining = add(tuner, &result, branch);
        remaining->branch.body = rest.first;
        if (changes(tuner, remaining, extreme) || changes(tuner, remaining, target)) continue;
        add(tuner, &result, stmt)->assign.value = extreme;
        return result.first;
    }
    return NULL;
}

// After a branch, a scalar holds a choice between what the arms left in it.
static void join_arms(Tuner *tuner, Point *point, const Stmt *branch, const Point arms[2]) {
    const Expr *condition = branch->branch.condition;
    forget_changes(tuner, &point->values, branch);
    for (int i = 0; i < arms->values.count && !changes(tuner, branch, condition); i++) {
        const Variable *variable = arms->values.known[i].variable;
        const Expr *other = value_of(&arms[1].values, variable);
        if (other && !value_of(&point->values, variable))
            remember(&point->values, variable,
                     make_select(tuner, condition, arms->values.known[i].value, other));
    }
}

static void simplify_branch(Tuner *tuner, Point *point, const Stmt *stmt, List *out) {
    Stmt branch = *stmt, merged;
    const Expr *condition = branch.branch.condition =
        simplify_expr(tuner, stmt->branch.condition, point);
    if (is_constant(condition)) {
        const Stmt *arm = condition->bits ? stmt->branch.body : stmt->branch.otherwise;
        simplify_into(tuner, point, with_fresh_locals(tuner, arm), out);
        return;
    }
    Point arms[] = {{scope_in_arm(tuner, point->scope, &branch, true), point->values},
                    {scope_in_arm(tuner, point->scope, &branch, false), point->values}};
    branch.branch.body = simplify_body(tuner, &arms[0], stmt->branch.body);
    branch.branch.otherwise = simplify_body(tuner, &arms[1], stmt->branch.otherwise);
    if (merge_arms(tuner, point, &branch, &merged)) {
        simplify_assignment(tuner, point, &merged, out);
        return;
    }
    const Stmt *peeled = peel_extreme(tuner, point, &branch);
    if (peeled) {
        simplify_into(tuner, point, peeled, out);
        return;
    }
    join_arms(tuner, point, &branch, arms);
    if (branch.branch.body || branch.branch.otherwise || may_fault(condition))
        add(tuner, out, &branch);
}

static void simplify_loop(Tuner *tuner, Point *point, const Stmt *stmt, List *out) {
    Stmt loop = *stmt;
    const Expr *lower = loop.loop.lower = simplify_expr(tuner, stmt->loop.lower, point);
    const Expr *upper = loop.loop.upper = simplify_expr(tuner, stmt->loop.upper, point);
    // A value that takes a bound's place may be one that the loop changes.
    if (changes(tuner, stmt, lower)) lower = loop.loop.lower = stmt->loop.lower;
    if (changes(tuner, stmt, upper)) upper = loop.loop.upper = stmt->loop.upper;
    bool may_vanish = !bounds_may_fault(&loop);
    if (may_vanish && proves_order(tuner, point->scope, upper, lower, 0)) return;
    Linear rounds;
    if (may_vanish && exact_difference(tuner, point->scope, upper, lower, &rounds) &&
        !rounds.count && (rounds.constant == 1 || !is_constant(lower)) &&
        rounds.constant <= INT16_MAX) {
        if (rounds.constant == 1) {
            simplify_into(tuner, point, with_fresh_locals(tuner, body_at(tuner, stmt, lower)), out);
            return;
        }
        // A window that slides: once it starts at 0, the loop can be exchanged with those outside.
        loop.loop.index = new_index(tuner, stmt->loop.index->name);
        const Expr *index = load_of(tuner, loop.loop.index);
        loop.loop.body = body_at(tuner, stmt, make_binary(tuner, OPERATOR_ADD, lower, index));
        loop.loop.lower = make_number(tuner, 0);
        loop.loop.upper = make_number(tuner, rounds.constant);
    }
    Point inside = {scope_in_loop(tuner, point->scope, &loop), point->values};
    forget_changes(tuner, &inside.values, &loop);
    for (int i = inside.values.count - 1; i >= 0; i--) // what was loaded before it stays there
        if (is_element(inside.values.known[i].value))
            inside.values.known[i] = inside.values.known[--inside.values.count];
    loop.loop.body = simplify_body(tuner, &inside, loop.loop.body);
    static Rewrite *const tidyings[] = {close_induction, keep_last_store, hoist_shift};
    const Stmt *tidier = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tidyings) && !tidier; i++)
        tidier = tidyings[i](tuner, point->scope, &loop);
    if (tidier) {
        simplify_into(tuner, point, tidier, out);
    } else if (loop.loop.body || !may_vanish) {
        forget_changes(tuner, &point->values, add(tuner, out, &loop));
    }
}

static void simplify_into(Tuner *tuner, Point *point, const Stmt *list, List *out) {
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind == STMT_ASSIGN)
            simplify_assignment(tuner, point, stmt, out);
        else if (stmt->kind == STMT_IF)
            simplify_branch(tuner, point, stmt, out);
        else if (stmt->kind == STMT_LOOP)
            simplify_loop(tuner, point, stmt, out);
        else
            forget_changes(tuner, &point->values, add(tuner, out, stmt));
    }
}

const Stmt *simplify_list(Tuner *tuner, const Scope *scope, const KnownValues *values,
                          const Stmt *list) {
    return simplify_body(tuner, &(Point){scope, *values}, list);
}
