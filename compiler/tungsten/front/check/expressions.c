// Expressions, other than the rules of each operator.
#include "compiler/tungsten/front/check/checker.h"

static RValue check_number(Checker *checker, Node *node) {
    RValue value =
        value_written(constant_parse(checker->arena, node->name->text), node->name->text, node);
    if (node->scalar == UNSET) return value;
    ScalarType type = node->scalar;
    if (type == SCALAR_U64 || (is_float(value.type) && !is_float(type))) {
        diag_error(checker->diagnostics, node->span, "%s cannot have the type %s",
                   is_float(value.type) ? "a float literal" : "a literal", scalar_info[type].name);
        return ERROR_VALUE;
    }
    // A minus is no part of a literal, so the least of a signed type is written one past its most.
    RValue negated =
        value_untyped(constant_unary(checker->arena, OPERATOR_NEGATE, value.constant), node);
    if (is_number(type) && !constant_fits(checker, value, type)) {
        if (constant_fits(checker, negated, type)) return value_typed(value.constant, type, node);
        if (!require_fit(checker, value, type)) return ERROR_VALUE;
    }
    return value_cast(checker, value, type, node);
}

RValue load_value(Checker *checker, const Place *place, Node *node) {
    if (!place) return ERROR_VALUE;
    if (place->type->kind == TYPE_SCALAR)
        return value_computed(expr_load(checker, place, node->span), node);
    diag_error(checker->diagnostics, node->span, "expected a single value, but this is a whole %s",
               type_name(checker->arena, place->type));
    diag_hint(checker->diagnostics, "%s",
              place->type->kind == TYPE_ARRAY ? "give it a subscript" : "name one of its members");
    return ERROR_VALUE;
}

static RValue check_descriptor(Checker *checker, Node *node) {
    Expr *expr = expr_new(checker, EXPR_DESCRIPTOR, SCALAR_U64, node->span);
    expr->channel = use_channel(checker, node, DIRECTION_IN);
    return value_computed(expr->channel ? expr : NULL, node);
}

static RValue check_name(Checker *checker, Node *node, ScalarType hint) {
    Declaration *declaration = node->declaration;
    DeclarationKind kind = declaration ? declaration->kind : DECLARED_NOTHING;
    if (kind == DECLARED_PARAM || kind == DECLARED_CONST) {
        if (kind == DECLARED_PARAM && !declaration->constant)
            report_unset_param(checker, declaration);
        RValue value = declaration->constant ? *declaration->constant : ERROR_VALUE;
        value.node = node;
        return value;
    }
    if (hint == SCALAR_U64 && (kind == DECLARED_SOCKET || kind == DECLARED_ITERATOR))
        return check_descriptor(checker, node);
    if (kind == DECLARED_VARIABLE || kind == DECLARED_TABLE || kind == DECLARED_INDEX)
        return load_value(checker, check_place(checker, node), node);
    report_misuse(checker, node, "a value");
    return ERROR_VALUE;
}

static RValue check_take(Checker *checker, Node *node) {
    const Channel *channel = use_channel(checker, node->left, DIRECTION_IN);
    if (!channel) return ERROR_VALUE;
    if (!channel->typed)
        return (RValue){VALUE_RAW, SCALAR_U32, .untyped = true, .node = node, .channel = channel};
    return value_computed(expr_take(checker, channel, channel->type, node->span), node);
}

static RValue check_member(Checker *checker, Node *node) {
    const Place *whole = check_place(checker, node->operand);
    if (!is_base_of(whole, node))
        return load_value(checker, select_member(checker, whole, node), node);
    mark_base_read(checker, whole->variable);
    Expr *address = expr_new(checker, EXPR_ADDRESS, SCALAR_XP, node->span);
    address->place = whole;
    address->has_effects = place_has_effects(whole);
    return value_computed(address, node);
}

static RValue check_operation(Checker *checker, Operator op, Node *node, Node *left, Node *right,
                              ScalarType hint) {
    if (operator_compares(op)) hint = NO_HINT;
    RValue first = check_value(checker, left, hint);
    // In `(u32)v | 1 << n`, the literal takes the type of the operand that it is bound for.
    bool decides = first.kind != VALUE_ERROR && !first.untyped;
    ScalarType next_hint = operator_shifts(op) ? NO_HINT : decides ? first.type : hint;
    return apply_binary(checker, op, first, check_value(checker, right, next_hint), hint, node);
}

static RValue truth_constant(Checker *checker, bool truth, Node *node) {
    return value_typed(constant_integer(checker->arena, truth), SCALAR_XP, node);
}

static RValue check_not(Checker *checker, Node *node) {
    RValue operand = check_value(checker, node->operand, NO_HINT);
    if (operand.kind == VALUE_CONSTANT)
        return truth_constant(checker, constant_is_zero(operand.constant), node);
    const Expr *truth = value_as(checker, operand, SCALAR_U1);
    return value_computed(expr_unary(checker, OPERATOR_NOT, SCALAR_U1, truth), node);
}

// Checks what a constant condition may rule out.
static RValue check_guarded(Checker *checker, Node *node, ScalarType hint, bool ruled_out) {
    bool was_dead = checker->context.dead;
    checker->context.dead |= ruled_out;
    RValue value = check_value(checker, node, hint);
    checker->context.dead = was_dead;
    return value;
}

static RValue check_logical(Checker *checker, Node *node) {
    bool is_or = node->op == OPERATOR_OR;
    RValue left = check_value(checker, node->left, NO_HINT);
    bool decided = left.kind == VALUE_CONSTANT && constant_is_zero(left.constant) != is_or;
    RValue right = check_guarded(checker, node->right, NO_HINT, decided);
    if (left.kind == VALUE_CONSTANT && right.kind == VALUE_CONSTANT)
        return truth_constant(checker, decided ? is_or : !constant_is_zero(right.constant), node);
    const Expr *first = value_as(checker, left, SCALAR_U1);
    const Expr *second = value_as(checker, right, SCALAR_U1);
    if (second && has_side_effects(second) && should_warn(checker, node)) {
        diag_warning(checker->diagnostics, node->right->span,
                     "this has a side effect, and the right side of '%s' always runs",
                     is_or ? "||" : "&&");
        diag_hint(checker->diagnostics, "to guard it, use an 'if'");
    }
    return value_computed(expr_operation(checker, node->op, node->span, first, second, NULL), node);
}

static RValue choose_constant(Checker *checker, RValue chosen, RValue other, Node *node) {
    chosen.node = node;
    if (chosen.untyped && other.untyped && is_float(chosen.type) >= is_float(other.type))
        return chosen;
    ScalarType type = common_type(chosen, other, NO_HINT);
    if (is_float(type) || type == SCALAR_U32)
        return require_fit(checker, is_float(type) ? chosen : value_as_bits(chosen), type)
                   ? value_cast(checker, chosen, type, node)
                   : ERROR_VALUE;
    chosen.type = type;
    chosen.untyped = false;
    return chosen;
}

static RValue check_conditional(Checker *checker, Node *node, ScalarType hint) {
    RValue condition = check_value(checker, node->condition, NO_HINT);
    bool known = condition.kind == VALUE_CONSTANT;
    bool holds = known && !constant_is_zero(condition.constant);
    RValue then = check_guarded(checker, node->then, hint, known && !holds);
    RValue otherwise = check_guarded(checker, node->otherwise, hint, holds);
    if (then.kind == VALUE_ERROR || otherwise.kind == VALUE_ERROR) return ERROR_VALUE;
    RValue chosen = holds ? then : otherwise;
    if (known && then.kind == VALUE_CONSTANT && otherwise.kind == VALUE_CONSTANT)
        return choose_constant(checker, chosen, holds ? otherwise : then, node);

    ScalarType type = common_type(then, otherwise, hint);
    if (known) return value_computed(value_as(checker, chosen, type), node);
    if (type == SCALAR_U64) {
        diag_error(checker->diagnostics, node->span, "'?:' cannot choose a u64; use an 'if'");
        return ERROR_VALUE;
    }
    const Expr *truth = value_as(checker, condition, SCALAR_U1);
    const Expr *first = value_as(checker, then, type), *second = value_as(checker, otherwise, type);
    return value_computed(
        expr_operation(checker, OPERATOR_SELECT, node->span, truth, first, second), node);
}

static RValue check_cast(Checker *checker, Node *node) {
    ScalarType type = SCALAR_XP;
    if (!check_scalar_type(checker, node->target, "a cast", &type)) return ERROR_VALUE;
    return value_cast(checker, check_value(checker, node->operand, type), type, node);
}

static RValue check_bitcast(Checker *checker, Node *node) {
    ScalarType type = SCALAR_XP;
    if (!check_scalar_type(checker, node->target, "a bitcast", &type)) return ERROR_VALUE;
    ScalarType bits = is_wide(type) ? SCALAR_U32 : SCALAR_U16;
    RValue value = check_value(checker, node->operand, bits);
    if (value.kind == VALUE_ERROR) return value;
    ScalarType from = !value.untyped          ? wider_type(value.type, SCALAR_XP)
                      : !is_float(value.type) ? bits
                      : is_wide(type)         ? SCALAR_SP
                                              : SCALAR_HP;
    if (type == SCALAR_U1 || scalar_info[from].words != scalar_info[type].words) {
        diag_error(checker->diagnostics, node->span, "cannot bitcast %s to %s: their sizes differ",
                   scalar_info[from].name, scalar_info[type].name);
        return ERROR_VALUE;
    }
    return value_computed(
        expr_bitcast(checker, value_as(checker, value_as_bits(value), from), type), node);
}

static RValue check_builtin(Checker *checker, Node *node, ScalarType hint) {
    const char *name = node->name->text;
    Operator op;
    if (!builtin_named(name, &op)) {
        diag_error(checker->diagnostics, node->span, "control() can only be sent on a socket");
        diag_hint(checker->diagnostics, "write 's[] <- control(w);'");
        return ERROR_VALUE;
    }
    if (node_count(node->items) != 2) {
        diag_error(checker->diagnostics, node->span, "'%s' takes 2 arguments, not %d", name,
                   node_count(node->items));
        return ERROR_VALUE;
    }
    return check_operation(checker, op, node, node->items, node->items->next, hint);
}

static RValue check_call_value(Checker *checker, Node *node) {
    const Expr *call = check_call(checker, node);
    if (!call || call->call.function->has_result) return value_computed(call, node);
    diag_error(checker->diagnostics, node->span, "'%s' returns no value", node->name->text);
    diag_note(checker->diagnostics, call->call.function->span, "it is declared here");
    return ERROR_VALUE;
}

static RValue check_by_kind(Checker *checker, Node *node, ScalarType hint) {
    switch (node->kind) {
    case NODE_NUMBER: return check_number(checker, node);
    case NODE_NAME: return check_name(checker, node, hint);
    case NODE_UNARY:
        return apply_unary(checker, node->op, check_value(checker, node->operand, hint), hint,
                           node);
    case NODE_BINARY:
        warn_of_grouping(checker, node);
        return check_operation(checker, node->op, node, node->left, node->right, hint);
    case NODE_LOGICAL: return check_logical(checker, node);
    case NODE_NOT: return check_not(checker, node);
    case NODE_CONDITIONAL: return check_conditional(checker, node, hint);
    case NODE_CAST: return check_cast(checker, node);
    case NODE_BITCAST: return check_bitcast(checker, node);
    case NODE_CALL:
        return node->declaration ? check_call_value(checker, node)
                                 : check_builtin(checker, node, hint);
    case NODE_INDEX:
        return node->right ? load_value(checker, check_place(checker, node), node)
                           : check_take(checker, node);
    case NODE_MEMBER: return check_member(checker, node);
    case NODE_SUM: return check_sum(checker, node, hint);
    default:
        diag_error(checker->diagnostics, node->span, "expected a single value, not a list");
        return ERROR_VALUE;
    }
}

RValue check_value(Checker *checker, Node *node, ScalarType hint) {
    if (!enter(checker, node)) return ERROR_VALUE;
    RValue value = check_by_kind(checker, node, hint);
    leave(checker);
    return value;
}

const Expr *check_as(Checker *checker, Node *node, ScalarType type) {
    return value_as(checker, check_value(checker, node, type), type);
}

RValue check_constant(Checker *checker, Node *node, ScalarType type, const char *what) {
    Context outer = checker->context;
    checker->context.wants_constant = true;
    RValue value = check_scalar_initialiser(checker, node, type);
    checker->context = outer;
    if (value.kind <= VALUE_CONSTANT) return value;
    if (value.kind == VALUE_COMPUTED && value.expr->kind == EXPR_CONSTANT) return value;
    diag_error(checker->diagnostics, node->span, "%s must be known at compile time", what);
    diag_hint(checker->diagnostics, "it may use literals, and names declared 'param' or 'const'");
    return ERROR_VALUE;
}

bool check_integer(Checker *checker, Node *node, const char *what, int least, int most,
                   int *result) {
    RValue value = check_constant(checker, node, SCALAR_XP, what);
    if (value.kind == VALUE_ERROR) return false;
    if (value.kind != VALUE_CONSTANT || is_float(value.type))
        return diag_error(checker->diagnostics, node->span, "%s must be an integer", what);
    int64_t number = constant_value(value.constant);
    if (number < least || number > most)
        return diag_error(checker->diagnostics, node->span, "%s must be from %d to %d, not %s",
                          what, least, most, constant_text(checker->arena, value.constant));
    *result = (int)number;
    return true;
}
