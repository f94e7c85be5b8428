// Constructors for the nodes of the checked program.
#include "compiler/tungsten/front/check/checker.h"

Expr *expr_new(Checker *checker, ExprKind kind, ScalarType type, Span span) {
    Expr *expr = ARENA_NEW(checker->arena, Expr, 1);
    expr->kind = kind;
    expr->type = computing_type(type);
    expr->has_effects = kind == EXPR_CALL || kind == EXPR_TAKE || kind == EXPR_SEQUENCE;
    expr->span = span;
    return expr;
}

const Expr *expr_constant(Checker *checker, ScalarType type, uint32_t bits, Span span) {
    Expr *expr = expr_new(checker, EXPR_CONSTANT, type, span);
    expr->bits = is_wide(type) ? bits : bits & 0xffff;
    return expr;
}

bool place_has_effects(const Place *place) {
    for (int i = 0; i < place->subscript_count; i++)
        if (place->subscripts[i].index->has_effects) return true;
    return false;
}

const Expr *expr_load(Checker *checker, const Place *place, Span span) {
    if (!place) return NULL;
    Expr *expr = expr_new(checker, EXPR_LOAD, place->type->scalar, span);
    expr->place = place;
    expr->has_effects = place_has_effects(place);
    return expr;
}

const Expr *expr_take(Checker *checker, const Channel *channel, ScalarType type, Span span) {
    Expr *expr = expr_new(checker, EXPR_TAKE, type, span);
    expr->channel = channel;
    return expr;
}

const Expr *expr_unary(Checker *checker, Operator op, ScalarType type, const Expr *operand) {
    if (!operand) return NULL;
    Expr *expr = expr_new(checker, EXPR_OPERATION, type, operand->span);
    expr->operation.op = op;
    expr->operation.operands[0] = operand;
    expr->has_effects = operand->has_effects;
    return expr;
}

const Expr *expr_operation(Checker *checker, Operator op, Span span, const Expr *first,
                           const Expr *second, const Expr *third) {
    if (!first || !second || (!third && operator_arity(op) == 3)) return NULL;
    ScalarType type = operator_compares(op)   ? SCALAR_U1
                      : op == OPERATOR_SELECT ? second->type
                                              : first->type;
    Expr *expr = expr_new(checker, EXPR_OPERATION, type, span);
    expr->operation.op = op;
    expr->operation.operands[0] = first;
    expr->operation.operands[1] = second;
    expr->operation.operands[2] = third;
    expr->has_effects = first->has_effects || second->has_effects || (third && third->has_effects);
    return expr;
}

static const Expr *is_nonzero(Checker *checker, const Expr *expr) {
    if (expr->type == SCALAR_EP) expr = expr_convert(checker, expr, SCALAR_SP);
    return expr_operation(checker, OPERATOR_NOT_EQUAL, expr->span, expr,
                          expr_constant(checker, expr->type, 0, expr->span), NULL);
}

// The type that a conversion passes through, where the machine cannot make it in one step.
static ScalarType intermediate_type(ScalarType from, ScalarType to) {
    if (from == SCALAR_U1) return SCALAR_XP;
    bool direct = (!is_float(from) && !is_float(to)) || from == SCALAR_SP || to == SCALAR_SP ||
                  (from == SCALAR_XP && to == SCALAR_HP) || (from == SCALAR_HP && to == SCALAR_XP);
    return direct ? to : SCALAR_SP;
}

const Expr *expr_convert(Checker *checker, const Expr *expr, ScalarType type) {
    type = computing_type(type);
    if (expr && expr->type != type && type == SCALAR_U1) return is_nonzero(checker, expr);
    while (expr && expr->type != type)
        expr = expr_unary(checker, OPERATOR_CONVERT, intermediate_type(expr->type, type), expr);
    return expr;
}

const Expr *expr_narrow(Checker *checker, const Expr *expr, const char *what) {
    Expr *narrow = (Expr *)expr_convert(checker, expr, SCALAR_XP);
    if (narrow != expr && expr->type != SCALAR_U1) narrow->operation.must_fit = what;
    return narrow;
}

const Expr *expr_bitcast(Checker *checker, const Expr *expr, ScalarType type) {
    if (!expr || expr->type == computing_type(type)) return expr;
    if (expr->kind == EXPR_CONSTANT) return expr_constant(checker, type, expr->bits, expr->span);
    return expr_unary(checker, OPERATOR_BITCAST, type, expr);
}

Variable *variable_new(Checker *checker, const char *name, Span span, const Type *type) {
    Variable *variable = ARENA_NEW(checker->arena, Variable, 1);
    *variable = (Variable){.name = name,
                           .span = span,
                           .type = type,
                           .id = (int)checker->variables->len,
                           .owner = current_function(checker),
                           .address = UNSET,
                           .bank = UNSET,
                           .accumulator = UNSET};
    g_ptr_array_add(checker->variables, variable);
    note_in_scope(checker, variable);
    return variable;
}

Variable *temporary_new(Checker *checker, const char *name, Span span, ScalarType type) {
    Variable *variable = variable_new(checker, name, span, type_scalar(type));
    variable->written = true;
    emit(checker, STMT_DECLARE, span)->variable = variable;
    return variable;
}

Variable *mutable_variable(Checker *checker, const Variable *variable) {
    return checker->variables->pdata[variable->id];
}

Place *place_new(Checker *checker, const Variable *variable, const Type *type, uint32_t offset) {
    Place *place = ARENA_NEW(checker->arena, Place, 1);
    *place = (Place){.variable = variable, .type = type, .offset = offset};
    return place;
}

Place *place_whole(Checker *checker, const Variable *variable) {
    return place_new(checker, variable, variable->type, 0);
}

Stmt *emit(Checker *checker, StmtKind kind, Span span) {
    Stmt *statement = ARENA_NEW(checker->arena, Stmt, 1);
    statement->kind = kind;
    statement->span = span;
    *checker->context.tail = statement;
    checker->context.tail = &statement->next;
    return statement;
}

void emit_assign(Checker *checker, const Place *place, const Expr *value, Span span) {
    Stmt *statement = emit(checker, STMT_ASSIGN, span);
    statement->assign.place = place;
    statement->assign.value = value;
}

Context begin_list(Checker *checker, const Stmt **list) {
    Context outer = checker->context;
    *list = NULL;
    checker->context.tail = list;
    checker->context.at_file_level = false;
    return outer;
}
