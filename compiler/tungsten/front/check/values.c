// How a value gets its type, and how it becomes another.
#include "compiler/tungsten/front/check/checker.h"

RValue value_computed(const Expr *expr, Node *node) {
    if (!expr) return ERROR_VALUE;
    return (RValue){VALUE_COMPUTED, expr->type, .node = node, .expr = expr};
}

RValue value_typed(const Constant *constant, ScalarType type, Node *node) {
    return (RValue){VALUE_CONSTANT, computing_type(type), .node = node, .constant = constant};
}

RValue value_untyped(const Constant *constant, Node *node) {
    int64_t number = constant_value(constant);
    ScalarType type = constant_is_float(constant)                  ? SCALAR_SP
                      : number >= INT16_MIN && number <= INT16_MAX ? SCALAR_XP
                      : number >= 0 && number <= UINT16_MAX        ? SCALAR_U16
                      : number <= INT32_MAX                        ? SCALAR_S32
                                                                   : SCALAR_U32;
    return (RValue){VALUE_CONSTANT, type, .untyped = true, .node = node, .constant = constant};
}

// Float wins over integer, wider over narrower, and unsigned over signed.
ScalarType wider_type(ScalarType first, ScalarType second) {
    static const int ranks[SCALAR_TYPE_COUNT] = {
        [SCALAR_XP] = 1, [SCALAR_U16] = 2, [SCALAR_S32] = 3, [SCALAR_U32] = 4, [SCALAR_HP] = 5,
        [SCALAR_EP] = 6, [SCALAR_SP] = 7,  [SCALAR_WV] = 8,  [SCALAR_U64] = 9};
    ScalarType wider = ranks[first] >= ranks[second] ? first : second;
    return ranks[wider] ? wider : SCALAR_XP;
}

// As in C, a constant that 16 bits cannot hold makes the operation a wider one.
static ScalarType widened_for(ScalarType type, RValue operand) {
    if (operand.kind != VALUE_CONSTANT || is_float(type) || !is_number(type) ||
        integer_fits(operand, type))
        return type;
    ScalarType own = value_untyped(operand.constant, NULL).type;
    return wider_type(type, wider_type(own, SCALAR_S32));
}

// Neither operand has a type of its own.
static ScalarType guessed_type(RValue first, RValue second, ScalarType hint) {
    bool hinted = hint != NO_HINT && is_number(hint) && hint != SCALAR_U1;
    if (first.kind == VALUE_RAW || second.kind == VALUE_RAW)
        return hinted ? computing_type(hint) : SCALAR_S32;
    ScalarType type = wider_type(first.type, second.type);
    bool negative = constant_value(first.constant) < 0 || constant_value(second.constant) < 0;
    if (type == SCALAR_U16 && negative) type = SCALAR_S32;
    if (hinted && is_float(type) && is_float(hint)) return hint;
    return hinted && !is_float(hint) && is_wide(hint) ? wider_type(type, hint) : type;
}

ScalarType common_type(RValue first, RValue second, ScalarType hint) {
    ScalarType type = first.untyped && second.untyped
                          ? guessed_type(first, second, hint)
                          : wider_type(first.untyped ? SCALAR_XP : first.type,
                                       second.untyped ? SCALAR_XP : second.type);
    return widened_for(widened_for(type, first), second);
}

static const Expr *take_as(Checker *checker, RValue raw, ScalarType type) {
    ScalarType taken = type == SCALAR_U1 ? SCALAR_U32 : type;
    return expr_convert(checker, expr_take(checker, raw.channel, taken, raw.node->span), type);
}

static const Expr *refuse_conversion(Checker *checker, RValue value, ScalarType type) {
    diag_error(checker->diagnostics, value.node->span, "cannot convert %s to %s",
               value.kind == VALUE_RAW ? "a wavelet" : scalar_info[value.type].name,
               scalar_info[type].name);
    if (type == SCALAR_U64 || value.type == SCALAR_U64)
        diag_hint(checker->diagnostics, "a u64 only stores a socket's or an iterator's descriptor");
    else
        diag_hint(checker->diagnostics, "bitcast(%s, ...) keeps the bits", scalar_info[type].name);
    return NULL;
}

const Expr *value_as(Checker *checker, RValue value, ScalarType type) {
    type = computing_type(type);
    if (value.kind == VALUE_ERROR) return NULL;
    if (value.kind == VALUE_RAW && type != SCALAR_U64) return take_as(checker, value, type);
    if (value.kind == VALUE_COMPUTED && value.type == type) return value.expr;
    if (!is_number(type) || !is_number(value.type)) return refuse_conversion(checker, value, type);
    if (value.kind == VALUE_CONSTANT) {
        if (!require_fit(checker, value, type)) return NULL;
        return expr_constant(checker, type, constant_bits(value.constant, type), value.node->span);
    }
    if (value.kind == VALUE_COMPUTED || type == SCALAR_U1)
        return expr_convert(checker, value.expr, type);
    const Expr *one = expr_convert(checker, value.expr, SCALAR_XP);
    return expr_convert(checker, expr_unary(checker, OPERATOR_NEGATE, SCALAR_XP, one), type);
}

RValue value_cast(Checker *checker, RValue value, ScalarType type, Node *node) {
    if (value.kind == VALUE_ERROR) return value;
    if (value.kind == VALUE_CONSTANT && is_number(type)) {
        if (is_float(type) && !require_amount(checker, value)) return ERROR_VALUE;
        if (!constant_fits(checker, value, type)) value = value_as_bits(value);
        return constant_retyped(checker, value, type, node);
    }
    // A cast takes a wv for the u32 of its bits.
    if (value.type == SCALAR_WV && is_number(type) && !is_float(type))
        value = value_computed(expr_bitcast(checker, value.expr, SCALAR_U32), value.node);
    if (type == SCALAR_WV && value.kind != VALUE_RAW && is_number(value.type) &&
        !is_float(value.type))
        return value_computed(
            expr_bitcast(checker, value_as(checker, value_as_bits(value), SCALAR_U32), type), node);
    return value_computed(value_as(checker, value, type), node);
}

RValue comparison_as_0_or_1(Checker *checker, RValue value) {
    if (value.kind != VALUE_COMPARISON) return value;
    return value_computed(expr_convert(checker, value.expr, SCALAR_XP), value.node);
}
