// Searches and copies of pieces of the checked program.
#include "compiler/tungsten/loops/tree.h"

// Searching

void find_parts(const Stmt *stmt, Parts *parts) {
    parts->destination.kind = parts->source.kind = EXPR_CONSTANT;
    parts->values[0] = parts->values[1] = NULL;
    parts->lists[0] = parts->lists[1] = NULL;
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_REBASE:
        parts->destination = load_from(stmt->assign.place, stmt->span);
        parts->values[0] = stmt->assign.value;
        break;
    case STMT_COPY:
        parts->destination = load_from(stmt->copy.to, stmt->span);
        parts->source = load_from(stmt->copy.from, stmt->span);
        parts->values[0] = &parts->source;
        break;
    case STMT_EVALUATE:
    case STMT_RETURN: parts->values[0] = stmt->value; break;
    case STMT_IF:
    case STMT_WHILE:
        parts->values[0] = stmt->branch.condition;
        parts->lists[0] = stmt->branch.body;
        parts->lists[1] = stmt->branch.otherwise;
        break;
    case STMT_LOOP:
        parts->values[0] = stmt->loop.lower;
        parts->values[1] = stmt->loop.upper;
        parts->lists[0] = stmt->loop.body;
        break;
    case STMT_BLOCK:
    case STMT_FOREVER:
    case STMT_PARALLEL:
    case STMT_BACKGROUND: parts->lists[0] = stmt->block.body; break;
    case STMT_PUT:
    case STMT_BIND: parts->values[0] = stmt->put.value; break;
    case STMT_PROBE: parts->values[0] = stmt->probe.value; break;
    case STMT_DECLARE:
    case STMT_FLIP:
    case STMT_RESET: break;
    }
}

static bool any_subscript(const Place *place, ExprTest *test, void *context) {
    for (int i = 0; i < place->subscript_count; i++)
        if (test(place->subscripts[i].index, context)) return true;
    return false;
}

bool any_operand(const Expr *expr, ExprTest *test, void *context) {
    switch (expr->kind) {
    case EXPR_LOAD:
    case EXPR_ADDRESS: return any_subscript(expr->place, test, context);
    case EXPR_OPERATION:
        for (int i = 0; i < operator_arity(expr->operation.op); i++)
            if (test(operand(expr, i), context)) return true;
        return false;
    case EXPR_CALL:
        for (int i = 0; i < expr->call.function->parameter_count; i++) {
            Argument argument = expr->call.arguments[i];
            if (argument.place ? any_subscript(argument.place, test, context)
                               : test(argument.value, context))
                return true;
        }
        return false;
    case EXPR_SEQUENCE: return test(expr->sequence.value, context);
    default: return false;
    }
}

typedef struct Search {
    ExprTest *test;
    void *context;
} Search;

static bool search_expr(const Expr *expr, void *context) {
    const Search *search = context;
    return search->test(expr, search->context) || any_operand(expr, search_expr, context);
}

bool any_subexpression(const Expr *expr, ExprTest *test, void *context) {
    return search_expr(expr, &(Search){test, context});
}

static bool search_statement(const Stmt *stmt, void *search) {
    Parts parts;
    find_parts(stmt, &parts);
    for (int i = 0; i < 2 && parts.values[i]; i++)
        if (search_expr(parts.values[i], search)) return true;
    return parts.destination.kind == EXPR_LOAD && search_expr(&parts.destination, search);
}

bool any_own_expr(const Stmt *stmt, ExprTest *test, void *context) {
    return search_statement(stmt, &(Search){test, context});
}

bool any_statement(const Stmt *stmt, StmtTest *test, void *context) {
    if (test(stmt, context)) return true;
    if (stmt->kind == STMT_ASSIGN) return false;
    Parts parts;
    find_parts(stmt, &parts);
    for (int i = 0; i < 2; i++)
        EACH_STATEMENT (inner, parts.lists[i])
            if (any_statement(inner, test, context)) return true;
    return false;
}

bool any_expr(const Stmt *stmt, ExprTest *test, void *context) {
    return any_statement(stmt, search_statement, &(Search){test, context});
}

bool declares(const Stmt *list, const Variable *variable) {
    EACH_STATEMENT (stmt, list)
        if (stmt->kind == STMT_DECLARE && stmt->variable == variable) return true;
    return false;
}

static bool introduces(const Stmt *stmt, void *variable) {
    return stmt->kind == STMT_LOOP ? stmt->loop.index == variable
                                   : stmt->kind == STMT_DECLARE && stmt->variable == variable;
}

bool is_declared_in(const Stmt *stmt, const Variable *variable) {
    return any_statement(stmt, introduces, (void *)variable);
}

bool is_straight(const Stmt *list) {
    EACH_STATEMENT (stmt, list)
        if (stmt->kind == STMT_IF) return false;
    return true;
}

bool is_in_list(const Stmt *stmt, const Stmt *list) {
    while (list && list != stmt) list = list->next;
    return list;
}

static bool repeats(const Stmt *stmt, G_GNUC_UNUSED void *context) { return is_loop(stmt); }

bool holds_loop(const Stmt *list) {
    EACH_STATEMENT (stmt, list)
        if (any_statement(stmt, repeats, NULL)) return true;
    return false;
}

typedef struct NodeCount {
    const Variable *variable; // NULL for every node
    int count;
} NodeCount;

static bool count_expr(const Expr *expr, void *context) {
    NodeCount *found = context;
    found->count += !found->variable || is_load_of(expr, found->variable);
    return false;
}

int count_mentions(const Stmt *stmt, const Variable *variable) {
    NodeCount found = {variable, 0};
    any_expr(stmt, count_expr, &found);
    return found.count;
}

int count_nodes(const Stmt *list) { return count_mentions(AS_BLOCK(list), NULL); }

// Copying

static const Place *map_subscripts(Tuner *tuner, const Place *place, Mapper *mapper,
                                   void *context) {
    Subscript *subscripts = NULL;
    for (int i = 0; i < place->subscript_count; i++) {
        const Expr *index = mapper(tuner, place->subscripts[i].index, context);
        if (index == place->subscripts[i].index) continue;
        if (!subscripts)
            subscripts = arena_copy(tuner->arena, place->subscripts,
                                    place->subscript_count * sizeof *subscripts);
        subscripts[i].index = index;
    }
    if (!subscripts) return place;
    Place *copy = COPY(tuner, place);
    copy->subscripts = subscripts;
    return copy;
}

static bool has_effects(const Expr *expr, G_GNUC_UNUSED void *context) { return expr->has_effects; }

const Expr *map_operands(Tuner *tuner, const Expr *expr, Mapper *mapper, void *context) {
    Expr copy = *expr;
    bool changed = false;
    if (expr->kind == EXPR_LOAD || expr->kind == EXPR_ADDRESS) {
        copy.place = map_subscripts(tuner, expr->place, mapper, context);
        changed = copy.place != expr->place;
    } else if (expr->kind == EXPR_OPERATION) {
        for (int i = 0; i < operator_arity(expr->operation.op); i++) {
            copy.operation.operands[i] = mapper(tuner, operand(expr, i), context);
            changed |= operand(&copy, i) != operand(expr, i);
        }
    } else if (expr->kind == EXPR_CALL) {
        int count = expr->call.function->parameter_count;
        Argument *arguments = ARENA_NEW(tuner->arena, Argument, count);
        for (int i = 0; i < count; i++) {
            Argument old = expr->call.arguments[i];
            if (old.value) arguments[i].value = mapper(tuner, old.value, context);
            if (old.place) arguments[i].place = map_subscripts(tuner, old.place, mapper, context);
        }
        copy.call.arguments = arguments;
        changed = true;
    }
    if (!changed) return expr;
    copy.has_effects = (expr->kind == EXPR_CALL && !calls_formula(tuner, expr)) ||
                       any_operand(&copy, has_effects, NULL);
    return COPY(tuner, &copy);
}

const Stmt *map_list(Tuner *tuner, const Stmt *list, Mapper *mapper, void *context) {
    List result = {0};
    EACH_STATEMENT (stmt, list) {
        Stmt *copy = add(tuner, &result, stmt);
        if (stmt->kind == STMT_ASSIGN) {
            Expr destination = load_from(stmt->assign.place, stmt->span);
            copy->assign.place = mapper(tuner, &destination, context)->place;
            copy->assign.value = mapper(tuner, stmt->assign.value, context);
        } else if (stmt->kind == STMT_IF) {
            copy->branch.condition = mapper(tuner, stmt->branch.condition, context);
            copy->branch.body = map_list(tuner, stmt->branch.body, mapper, context);
            copy->branch.otherwise = map_list(tuner, stmt->branch.otherwise, mapper, context);
        } else if (stmt->kind == STMT_LOOP) {
            copy->loop.lower = mapper(tuner, stmt->loop.lower, context);
            copy->loop.upper = mapper(tuner, stmt->loop.upper, context);
            copy->loop.body = map_list(tuner, stmt->loop.body, mapper, context);
        }
    }
    return result.first;
}

typedef struct Replacement {
    const Expr *from, *to;
} Replacement;

static const Expr *replace(Tuner *tuner, const Expr *expr, void *context) {
    const Replacement *replacement = context;
    return same_expr(expr, replacement->from) ? replacement->to
                                              : map_operands(tuner, expr, replace, context);
}

const Expr *replace_in_expr(Tuner *tuner, const Expr *expr, const Expr *from, const Expr *to) {
    return replace(tuner, expr, &(Replacement){from, to});
}

const Stmt *replace_in_list(Tuner *tuner, const Stmt *list, const Expr *from, const Expr *to) {
    return map_list(tuner, list, replace, &(Replacement){from, to});
}

const Stmt *body_at(Tuner *tuner, const Stmt *loop, const Expr *value) {
    return replace_in_list(tuner, loop->loop.body, load_of(tuner, loop->loop.index), value);
}

static const Expr *rename_variable(Tuner *tuner, const Expr *expr, void *context) {
    const Variable *const *names = context; // the old and the new
    expr = map_operands(tuner, expr, rename_variable, context);
    if (!is_load_of(expr, names[0])) return expr;
    return make_load(tuner, place_within(tuner, load_of(tuner, names[1])->place, expr->place));
}

const Stmt *declare_afresh(Tuner *tuner, const Variable *variable, const Stmt *list) {
    const Variable *names[] = {variable, new_local(tuner, variable)};
    List result = {0};
    add_declaration(tuner, &result, names[1]);
    result.last->next = map_list(tuner, list, rename_variable, names);
    return result.first;
}

const Stmt *with_fresh_locals(Tuner *tuner, const Stmt *list) {
    List result = {0};
    for (; list; list = list->next) {
        if (list->kind == STMT_DECLARE) list = declare_afresh(tuner, list->variable, list->next);
        add(tuner, &result, list);
    }
    return result.first;
}
