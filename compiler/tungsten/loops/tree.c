#include "compiler/tungsten/loops/tree.h"

#include "lib/machine/numbers.h"

#include <string.h>

#define COPY(tuner, node) arena_copy((tuner)->arena, node, sizeof *(node))

// Variables

static Variable *new_variable(Tuner *tuner, const char *name, const Type *type) {
    Variable *variable = ARENA_NEW(tuner->arena, Variable, 1);
    *variable = (Variable){.name = name,
                           .span = tuner->span,
                           .type = type,
                           .id = (int)tuner->variables->len,
                           .written = true,
                           .address = UNSET,
                           .bank = UNSET,
                           .accumulator = UNSET};
    g_ptr_array_add(tuner->variables, variable);
    g_ptr_array_add(tuner->facts, COPY(tuner, &(VariableFacts){.range = ANY_XP}));
    return variable;
}

static const char *made_up_name(Tuner *tuner, const char *stem) {
    return strchr(stem, '.') ? stem : arena_printf(tuner->arena, "%s.", stem);
}

const Variable *new_scalar(Tuner *tuner, const char *stem, ScalarType type) {
    return new_variable(tuner, made_up_name(tuner, stem), type_scalar(type));
}

const Variable *new_local(Tuner *tuner, const Variable *like) {
    Variable *variable = new_variable(tuner, like->name, like->type);
    variable->is_scratch = like->is_scratch;
    variable->bank = like->bank;
    if (facts_of(tuner, like)->is_shift)
        *facts_of(tuner, variable) =
            (VariableFacts){.range = facts_of(tuner, like)->range, .is_shift = true};
    return variable;
}

const Variable *new_index(Tuner *tuner, const char *name) {
    const Variable *index = new_variable(tuner, name, type_scalar(SCALAR_XP));
    facts_of(tuner, index)->is_index = true;
    return index;
}

const Variable *new_scratch(Tuner *tuner, const char *stem, const Type *type) {
    Variable *array = new_variable(tuner, made_up_name(tuner, stem), type);
    array->is_scratch = true;
    return array;
}

// Expressions

const Expr *make_constant(Tuner *tuner, ScalarType type, uint32_t bits) {
    if (scalar_info[type].words == 1) bits &= UINT16_MAX;
    return COPY(tuner, (&(Expr){EXPR_CONSTANT, type, .span = tuner->span, .bits = bits}));
}

const Expr *make_number(Tuner *tuner, int64_t number) {
    return make_constant(tuner, SCALAR_XP, (uint32_t)number);
}

static const Expr *make_operation(Tuner *tuner, Operator op, ScalarType type, const Expr *a,
                                  const Expr *b, const Expr *c) {
    bool has_effects = a->has_effects || (b && b->has_effects) || (c && c->has_effects);
    Expr expr = {EXPR_OPERATION, type, has_effects, tuner->span,
                 .operation = {.op = op, .operands = {a, b, c}}};
    return COPY(tuner, &expr);
}

const Expr *make_unary(Tuner *tuner, Operator op, ScalarType type, const Expr *a) {
    return make_operation(tuner, op, type, a, NULL, NULL);
}

const Expr *make_binary(Tuner *tuner, Operator op, const Expr *a, const Expr *b) {
    return make_operation(tuner, op, operator_compares(op) ? SCALAR_U1 : a->type, a, b, NULL);
}

const Expr *make_both(Tuner *tuner, const Expr *first, const Expr *second) {
    return first ? make_binary(tuner, OPERATOR_AND, first, second) : second;
}

const Expr *make_select(Tuner *tuner, const Expr *condition, const Expr *yes, const Expr *no) {
    return make_operation(tuner, OPERATOR_SELECT, yes->type, condition, yes, no);
}

const Expr *make_cast(Tuner *tuner, Operator op, ScalarType type, const Expr *a) {
    if (a->type == type) return a;
    if (is_constant(a) &&
        (op == OPERATOR_BITCAST || (is_narrow_integer(type) && is_narrow_integer(a->type))))
        return make_constant(tuner, type, a->bits);
    if (op == OPERATOR_BITCAST && is_operation(a, op))
        return make_cast(tuner, op, type, operand(a, 0));
    return make_unary(tuner, op, type, a);
}

static Expr load_from(const Place *place, Span span) {
    Expr load = {EXPR_LOAD, .span = span, .place = place};
    if (place->type->kind == TYPE_SCALAR) load.type = computing_type(place->type->scalar);
    for (int i = 0; i < place->subscript_count; i++)
        load.has_effects |= place->subscripts[i].index->has_effects;
    return load;
}

const Expr *make_load(Tuner *tuner, const Place *place) {
    Expr load = load_from(place, tuner->span);
    return COPY(tuner, &load);
}

const Expr *load_of(Tuner *tuner, const Variable *variable) {
    const Expr **load = &facts_of(tuner, variable)->load;
    if (!*load) *load = make_load(tuner, COPY(tuner, (&(Place){variable, .type = variable->type})));
    return *load;
}

const Expr *element_of(Tuner *tuner, const Variable *array, const Expr *index) {
    const Type *element = array->type->array.element;
    Subscript subscript = {index, element->words, array->type->array.extent};
    return make_load(tuner, COPY(tuner, (&(Place){array, element, 0, 1, COPY(tuner, &subscript)})));
}

const Place *place_within(Tuner *tuner, const Place *origin, const Place *place) {
    int outer = origin->subscript_count, count = outer + place->subscript_count;
    Subscript *subscripts = ARENA_NEW(tuner->arena, Subscript, count);
    for (int i = 0; i < count; i++)
        subscripts[i] = i < outer ? origin->subscripts[i] : place->subscripts[i - outer];
    Place joined = {origin->variable, place->type, origin->offset + place->offset, count,
                    subscripts};
    return COPY(tuner, &joined);
}

bool same_place(const Place *first, const Place *second) {
    if (first->variable != second->variable || first->offset != second->offset ||
        first->subscript_count != second->subscript_count ||
        first->type->words != second->type->words)
        return false;
    for (int i = 0; i < first->subscript_count; i++)
        if (first->subscripts[i].stride != second->subscripts[i].stride ||
            !same_expr(first->subscripts[i].index, second->subscripts[i].index))
            return false;
    return true;
}

bool same_expr(const Expr *first, const Expr *second) {
    if (first == second) return true;
    if (first->kind != second->kind || first->type != second->type) return false;
    switch (first->kind) {
    case EXPR_CONSTANT: return first->bits == second->bits;
    case EXPR_LOAD:
    case EXPR_ADDRESS: return same_place(first->place, second->place);
    case EXPR_OPERATION:
        if (first->operation.op != second->operation.op) return false;
        for (int i = 0; i < operator_arity(first->operation.op); i++)
            if (!same_expr(operand(first, i), operand(second, i))) return false;
        return true;
    default: return false;
    }
}

const Expr *other_operand(const Expr *expr, const Expr *known) {
    if (expr->kind != EXPR_OPERATION || operator_arity(expr->operation.op) != 2) return NULL;
    if (same_expr(operand(expr, 0), known)) return operand(expr, 1);
    return same_expr(operand(expr, 1), known) ? operand(expr, 0) : NULL;
}

bool is_same_as(const Expr *expr, void *other) { return same_expr(expr, other); }

bool is_choice(const Expr *expr, G_GNUC_UNUSED void *context) {
    return is_operation(expr, OPERATOR_SELECT);
}

bool loads_variable(const Expr *expr, void *variable) { return is_load_of(expr, variable); }

bool mentions(const Expr *expr, const Variable *variable) {
    return any_subexpression(expr, loads_variable, (void *)variable);
}

static bool is_data(const Expr *expr, G_GNUC_UNUSED void *context) {
    return is_element(expr) || (!is_narrow_integer(expr->type) && expr->type != SCALAR_U1);
}

bool reads_data(const Expr *expr) { return any_subexpression(expr, is_data, NULL); }

static bool faults_itself(const Expr *expr, G_GNUC_UNUSED void *context) {
    bool divides = is_operation(expr, OPERATOR_DIVIDE) || is_operation(expr, OPERATOR_REMAINDER);
    if (is_checked(expr)) return true;
    return divides && !scalar_info[expr->type].is_float &&
           (!is_constant(operand(expr, 1)) || !operand(expr, 1)->bits);
}

bool may_fault(const Expr *expr) {
    return expr->has_effects || any_subexpression(expr, faults_itself, NULL);
}

bool bounds_may_fault(const Stmt *loop) {
    return may_fault(loop->loop.lower) || may_fault(loop->loop.upper);
}

double float_value(const Expr *constant) {
    return constant->type == SCALAR_HP ? half_to_float(constant->bits) : bits_float(constant->bits);
}

bool as_ordering(const Expr *expr, Ordering *ordering) {
    if (expr->kind != EXPR_OPERATION) return false;
    Operator op = expr->operation.op;
    if (op < OPERATOR_LESS || op > OPERATOR_GREATER_EQUAL) return false;
    bool descends = op >= OPERATOR_GREATER;
    *ordering = (Ordering){operand(expr, descends), operand(expr, !descends),
                           op == OPERATOR_LESS || op == OPERATOR_GREATER};
    return true;
}

// Statements

Stmt *add(Tuner *tuner, List *to, const Stmt *stmt) {
    Stmt *copy = COPY(tuner, stmt);
    copy->next = NULL;
    if (to->last)
        to->last->next = copy;
    else
        to->first = copy;
    return to->last = copy;
}

void add_all(Tuner *tuner, List *to, const Stmt *list) {
    EACH_STATEMENT (stmt, list) add(tuner, to, stmt);
}

void add_declaration(Tuner *tuner, List *to, const Variable *variable) {
    add(tuner, to, &(Stmt){STMT_DECLARE, tuner->span, .variable = variable});
}

void add_assignment(Tuner *tuner, List *to, const Expr *destination, const Expr *value) {
    add(tuner, to, &(Stmt){STMT_ASSIGN, tuner->span, .assign = {destination->place, value}});
}

const Expr *add_scalar(Tuner *tuner, List *to, const char *stem, const Expr *value) {
    const Expr *scalar = load_of(tuner, new_scalar(tuner, stem, value->type));
    add_declaration(tuner, to, scalar->place->variable);
    add_assignment(tuner, to, scalar, value);
    return scalar;
}

const Expr *add_scalar_at(Tuner *tuner, List *to, const Stmt *like, const char *stem,
                          const Expr *value) {
    const Expr *scalar = add_scalar(tuner, to, stem, value);
    to->last->span = like->span;
    return scalar;
}

Stmt *add_if(Tuner *tuner, List *to, const Expr *condition, const Stmt *body, const Stmt *other) {
    return add(tuner, to,
               &(Stmt){STMT_IF, tuner->span, .branch = {condition, body, .otherwise = other}});
}

Stmt *add_loop(Tuner *tuner, List *to, const Stmt *like, const Expr *lower, const Expr *upper,
               const Stmt *body) {
    Stmt *loop = add(tuner, to, like);
    if (lower) loop->loop.lower = lower;
    if (upper) loop->loop.upper = upper;
    loop->loop.body = body;
    return loop;
}

const Stmt *make_loop(Tuner *tuner, const Variable *index, const Expr *lower, const Expr *upper,
                      const Stmt *body) {
    return COPY(tuner,
                (&(Stmt){STMT_LOOP, tuner->span, .loop = {index, lower, upper, .body = body}}));
}

const Stmt *alone(Tuner *tuner, const Stmt *stmt) {
    return stmt->next ? add(tuner, &(List){0}, stmt) : stmt;
}

const Stmt *with_body(Tuner *tuner, const Stmt *loop, const Stmt *body) {
    return add_loop(tuner, &(List){0}, loop, NULL, NULL, body);
}

const Stmt *assignment(Tuner *tuner, const Expr *destination, const Expr *value) {
    List list = {0};
    add_assignment(tuner, &list, destination, value);
    return list.first;
}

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
