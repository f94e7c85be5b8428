// Builds and compares pieces of the checked program.
#include "compiler/tungsten/loops/tree.h"

#include "lib/machine/numbers.h"

#include <string.h>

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

Expr load_from(const Place *place, Span span) {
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
