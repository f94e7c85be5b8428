// Which names may stand for the same words. Nothing recurses, so what a parameter may stand for is
// found by following its function's calls, with each call's arguments taken together.
#include "compiler/tungsten/loops/tree.h"

static bool is_pinned(const Variable *variable) {
    return variable_root(variable)->address != UNSET;
}

bool known_distance(const Variable *first, const Variable *second, int *words) {
    *words = 0;
    if (first == second) return true;
    if (has_runtime_address(first) || has_runtime_address(second)) return false;
    if (!is_pinned(first) || !is_pinned(second))
        return variable_root(first) == variable_root(second);
    *words = variable_root(second)->address - variable_root(first)->address;
    return true;
}

static const Variable *argument_for(const Expr *call, const Variable *variable) {
    const Function *function = call->call.function;
    for (int i = 0; variable->by_reference && i < function->parameter_count; i++)
        if (function->parameters[i] == variable) return call->call.arguments[i].place->variable;
    return variable;
}

static bool may_meet(Tuner *tuner, const Variable *first, const Variable *second);

// Gives `test` of what each call passes. `second` is NULL for a query about one variable.
static bool in_some_call(Tuner *tuner, const Variable *parameter, const Variable *second) {
    gint64 key = (gint64)parameter->id << 32 | (second ? second->id + 1 : 0);
    gpointer known = g_hash_table_lookup(tuner->aliases, &key);
    if (known) return GPOINTER_TO_INT(known) - 1;
    bool found = false;
    EACH (Expr, call, tuner->functions[parameter->owner->id].calls)
        found = found || may_meet(tuner, argument_for(call, parameter),
                                  second ? argument_for(call, second) : NULL);
    g_hash_table_insert(tuner->aliases, arena_copy(tuner->arena, &key, sizeof key),
                        GINT_TO_POINTER(found + 1));
    return found;
}

static bool may_be_moved_onto(const Tuner *tuner, const Variable *variable) {
    return variable->address_taken || variable->rebased ||
           (!tuner->bases_stay_in_memory && !is_plain_scalar(variable));
}

// A NULL `second` stands for the mapped registers.
static bool may_meet(Tuner *tuner, const Variable *first, const Variable *second) {
    if (first == second) return true;
    if (first->by_reference) return in_some_call(tuner, first, second);
    if (!second) {
        const Variable *root = variable_root(first);
        return first->rebased ? !tuner->bases_stay_in_memory
                              : root->address != UNSET && root->address < MAPPED_CACHE &&
                                    root->address + first->type->words > MAPPED_FIRST;
    }
    if (second->by_reference) return in_some_call(tuner, second, first);
    if (first->rebased) return may_be_moved_onto(tuner, second);
    if (second->rebased) return may_be_moved_onto(tuner, first);
    int distance;
    return known_distance(first, second, &distance);
}

bool may_alias(Tuner *tuner, const Variable *first, const Variable *second) {
    if (first == second) return true;
    if (is_plain_scalar(first) || is_plain_scalar(second)) return false;
    if (MAX(first->id, second->id) >= tuner->program->variable_count) return false;
    if (has_runtime_address(first) || has_runtime_address(second))
        return !tuner->apart && may_meet(tuner, first, second);
    return known_distance(first, second, &(int){0});
}

bool may_be_register(Tuner *tuner, const Variable *variable) {
    return may_meet(tuner, variable, NULL);
}

static bool list_writes_to(Tuner *tuner, const Stmt *list, const Variable *variable) {
    EACH_STATEMENT (stmt, list)
        if (writes_to(tuner, stmt, variable)) return true;
    return false;
}

bool writes_to(Tuner *tuner, const Stmt *stmt, const Variable *variable) {
    switch (stmt->kind) {
    case STMT_ASSIGN: return may_alias(tuner, variable, stmt->assign.place->variable);
    case STMT_DECLARE: return stmt->variable == variable;
    case STMT_LOOP:
        return stmt->loop.index == variable || list_writes_to(tuner, stmt->loop.body, variable);
    case STMT_IF:
    case STMT_WHILE:
        return list_writes_to(tuner, stmt->branch.body, variable) ||
               list_writes_to(tuner, stmt->branch.otherwise, variable);
    case STMT_BLOCK: return list_writes_to(tuner, stmt->block.body, variable);
    default: return false;
    }
}

typedef struct Writer {
    Tuner *tuner;
    const Stmt *stmt;
} Writer;

static bool is_changed(const Expr *expr, void *context) {
    const Writer *writer = context;
    return any_operand(expr, is_changed, context) ||
           (expr->kind == EXPR_LOAD &&
            writes_to(writer->tuner, writer->stmt, expr->place->variable));
}

bool changes(Tuner *tuner, const Stmt *stmt, const Expr *expr) {
    return !is_constant(expr) && is_changed(expr, &(Writer){tuner, stmt});
}

bool moves_in(Tuner *tuner, const Stmt *stmt, const Place *place) {
    return any_operand(&(Expr){EXPR_LOAD, .place = place}, is_changed, &(Writer){tuner, stmt});
}
