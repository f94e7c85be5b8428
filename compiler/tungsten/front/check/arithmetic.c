// Operators. Constants fold by C's rules; anything else becomes a node with the run-time rules.
#include "compiler/tungsten/front/check/checker.h"

#include "compiler/tungsten/front/advice.h"

#include <inttypes.h>

static bool require_operand(Checker *checker, Operator op, RValue operand) {
    if (operand.kind == VALUE_ERROR) return false;
    if (is_number(operand.type) && !(is_float(operand.type) && operator_needs_integers(op)))
        return true;
    diag_error(checker->diagnostics, operand.node->span, "'%s' needs %s, and this is %s",
               operator_spelling(op), operator_needs_integers(op) ? "integers" : "numbers",
               operand.untyped ? "a float" : scalar_info[operand.type].name);
    if (op == OPERATOR_XOR && is_float(operand.type))
        diag_hint(checker->diagnostics, "%s", foreign_advice("pow"));
    else if (operand.type != SCALAR_U64 && op != OPERATOR_REMAINDER)
        diag_hint(checker->diagnostics, "bitcast(%s, ...) gives its bits",
                  is_wide(operand.type) ? "u32" : "u16");
    return false;
}

// Constants

static bool wraps_on_purpose(RValue operand) {
    return operand.notation == NOTATION_HEXADECIMAL ||
           (operand.node->kind == NODE_NUMBER && !operand.untyped);
}

static bool leaves_float_range(Operator op, const Constant *result, RValue left, RValue right) {
    bool scales = op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE;
    if (!constant_is_finite(left.constant) || !constant_is_finite(right.constant) ||
        constant_is_zero(left.constant) || constant_is_zero(right.constant))
        return false;
    return !constant_is_finite(result) || (scales && constant_is_zero(result));
}

// Finishes an exact result. C promotes 16-bit operands, and leaves signed overflow undefined. So
// only a u32 wraps.
static RValue folded(Checker *checker, RValue result, Operator op, RValue left, RValue right) {
    bool wraps =
        !result.untyped && result.type == SCALAR_U32 && !constant_fits(checker, result, SCALAR_U32);
    if (wraps) {
        result = constant_retyped(checker, value_as_bits(result), SCALAR_U32, result.node);
        result.overflowed =
            !operator_is_bitwise(op) && !wraps_on_purpose(left) && !wraps_on_purpose(right);
    } else if (is_float(result.type)) {
        result.overflowed = leaves_float_range(op, result.constant, left, right);
    }
    inherit_notation(&result, op, left, right);
    return result;
}

static RValue exact_result(const Constant *constant, ScalarType type, bool untyped, Node *node) {
    return untyped ? value_untyped(constant, node) : value_typed(constant, type, node);
}

// What the operator would give if its operands were variables.
static int64_t run_time_result(Operator op, int64_t left, int64_t right, ScalarType type) {
    int width = is_wide(type) ? 32 : 16;
    if (op == OPERATOR_SHIFT_RIGHT && right >= width) return 0;
    if (op == OPERATOR_SHIFT_RIGHT && right == 0) return left;
    if (op == OPERATOR_SHIFT_RIGHT) return (left & (((int64_t)1 << width) - 1)) >> right;
    int64_t quotient = left / right - (left % right != 0 && (left < 0) != (right < 0));
    return op == OPERATOR_DIVIDE ? quotient : left - quotient * right;
}

static void warn_if_run_time_differs(Checker *checker, Operator op, RValue left, RValue right,
                                     RValue result) {
    if (op != OPERATOR_DIVIDE && op != OPERATOR_REMAINDER && op != OPERATOR_SHIFT_RIGHT) return;
    int64_t first = constant_value(left.constant), second = constant_value(right.constant);
    if (is_float(result.type) || result.type == SCALAR_U32 || (first >= 0 && second >= 0)) return;
    int64_t other = run_time_result(op, first, second, left.type);
    if (other == constant_value(result.constant) || !should_warn(checker, result.node)) return;
    diag_warning(
        checker->diagnostics, result.node->span,
        "on constants this '%s' follows C and gives %s; at run time it would give %" PRId64,
        operator_spelling(op), constant_text(checker->arena, result.constant), other);
    diag_hint(checker->diagnostics, "%s",
              op == OPERATOR_SHIFT_RIGHT ? "'x>>' copies the sign in both cases"
                                         : "at run time, division rounds toward minus infinity");
}

static const Constant *folding_operand(Checker *checker, Operator op, RValue operand,
                                       ScalarType type) {
    bool is_pattern = op == OPERATOR_SHIFT_ARITHMETIC && !operand.untyped;
    if (is_pattern && type == SCALAR_U16)
        type = SCALAR_XP;
    else if (is_pattern && type == SCALAR_U32)
        type = SCALAR_S32;
    else if (type != UNSUFFIXED_FLOAT && !is_float(type) && type != SCALAR_U32)
        return operand.constant;
    return constant_convert(checker->arena, operand.constant, type);
}

// Whether an operand survives becoming the type that the constants are folded in.
static bool require_foldable(Checker *checker, RValue operand, ScalarType type) {
    if (type == UNSUFFIXED_FLOAT)
        return require_amount(checker, operand) &&
               (is_float(operand.type) || require_no_overflow(checker, operand));
    if (is_float(type)) return require_fit(checker, operand, type);
    return type != SCALAR_U32 || require_fit(checker, value_as_bits(operand), type);
}

// Gives false, with `*trouble` set, where C has no answer.
static bool fold_binary(Checker *checker, Operator op, RValue left, RValue right, RValue *result,
                        const char **why_not) {
    Node *node = result->node;
    bool shifts = operator_shifts(op), has_float = is_float(left.type) || is_float(right.type);
    ScalarType type = wider_type(left.untyped ? SCALAR_XP : left.type,
                                 right.untyped || shifts ? SCALAR_XP : right.type);
    bool untyped = (left.untyped && (right.untyped || shifts)) || (has_float && !is_float(type));
    if (has_float && untyped) type = UNSUFFIXED_FLOAT;
    *result = ERROR_VALUE;
    if (!require_foldable(checker, left, type) || !require_foldable(checker, right, type))
        return true;
    const Constant *constant = constant_binary(
        checker->arena, op, folding_operand(checker, op, left, type),
        shifts ? right.constant : folding_operand(checker, op, right, type), type, why_not);
    if (!constant) return false;
    *result = operator_compares(op)
                  ? value_typed(constant, SCALAR_XP, node)
                  : folded(checker, exact_result(constant, type, untyped, node), op, left, right);
    warn_if_run_time_differs(checker, op, left, right, *result);
    return true;
}

// Run-time operations

static bool is_mask(RValue value) {
    return value.kind == VALUE_COMPARISON || value.kind == VALUE_MASK;
}

static RValue truth_value(RValueKind kind, const Expr *truth, Node *node) {
    return truth ? (RValue){kind, SCALAR_XP, .node = node, .expr = truth} : ERROR_VALUE;
}

RValue apply_unary(Checker *checker, Operator op, RValue operand, ScalarType hint, Node *node) {
    if (!require_operand(checker, op, operand)) return ERROR_VALUE;
    if (operand.kind == VALUE_CONSTANT) {
        RValue exact = exact_result(constant_unary(checker->arena, op, operand.constant),
                                    wider_type(operand.type, SCALAR_XP), operand.untyped, node);
        return folded(checker, exact, op, operand, operand);
    }
    if (op == OPERATOR_NEGATE) operand = comparison_as_0_or_1(checker, operand);
    if (op == OPERATOR_NOT && hint != NO_HINT && is_float(hint)) hint = NO_HINT;
    ScalarType type = common_type(operand, operand, hint);
    return value_computed(expr_unary(checker, op, type, value_as(checker, operand, type)), node);
}

// A count that 16 bits cannot hold shifts everything out, as any count past the width does.
static const Expr *shift_count(Checker *checker, RValue count) {
    Span span = count.node->span;
    if (count.kind == VALUE_CONSTANT) {
        int64_t number = constant_value(count.constant);
        if (number < 0 && !checker->context.dead) {
            diag_error(checker->diagnostics, span, "the shift count is negative");
            return NULL;
        }
        return expr_constant(checker, SCALAR_U16, MIN((uint64_t)number, 32), span);
    }
    if (count.kind == VALUE_RAW || !is_wide(count.type))
        return value_as(checker, count, SCALAR_U16);
    const Expr *held =
        expr_operation(checker, OPERATOR_MIN, span, value_as(checker, count, SCALAR_U32),
                       expr_constant(checker, SCALAR_U32, 32, span), NULL);
    return expr_convert(checker, held, SCALAR_U16);
}

static RValue apply_shift(Checker *checker, Operator op, RValue left, RValue count, ScalarType hint,
                          Node *node) {
    if (!count.untyped && is_wide(count.type) && (hint == NO_HINT || !is_wide(hint)))
        hint = count.type;
    ScalarType type = common_type(left, left, hint);
    const Expr *shifted = value_as(checker, left, type);
    return value_computed(
        expr_operation(checker, op, node->span, shifted, shift_count(checker, count), NULL), node);
}

static bool depends_on_sign(Operator op) { return operator_has(op, TRAIT_SIGNED); }

// Whether a constant beside a variable counts as bits depends on what the operator makes of it.
static RValue operand_for(Operator op, RValue operand) {
    if (operand.kind != VALUE_CONSTANT) return operand;
    int64_t number = constant_value(operand.constant);
    bool is_modular = op >= OPERATOR_ADD && op <= OPERATOR_MULTIPLY;
    if (operator_is_bitwise(op) || (is_modular && (number < 0 || number > UINT16_MAX)))
        return value_as_bits(operand);
    if (depends_on_sign(op) && operand.notation != NOTATION_HEXADECIMAL)
        operand.notation = NOTATION_AMOUNT;
    return operand;
}

// No type holds both a negative variable and an amount of 2^31 or more.
static bool require_common_sign(Checker *checker, Operator op, RValue operand, RValue other) {
    return operand.kind != VALUE_CONSTANT || !operand.untyped || is_float(operand.type) ||
           !depends_on_sign(op) || (other.type != SCALAR_XP && other.type != SCALAR_S32) ||
           require_fit(checker, operand, SCALAR_S32);
}

// An amount that has room in 16 bits, but not their sign, may have been meant as bits.
static void warn_if_never_equal(Checker *checker, Operator op, RValue operand, RValue other,
                                ScalarType type) {
    if ((op != OPERATOR_EQUAL && op != OPERATOR_NOT_EQUAL) || type != SCALAR_S32 ||
        operand.kind != VALUE_CONSTANT || is_wide(other.type) || other.type == SCALAR_U1 ||
        !has_room_for(other.type, operand.constant) || integer_fits(operand, other.type) ||
        !should_warn(checker, operand.node))
        return;
    diag_warning(checker->diagnostics, operand.node->span, "no %s is equal to %s",
                 scalar_info[other.type].name, constant_text(checker->arena, operand.constant));
    hint_at_fit(checker, operand, other.type);
}

static void warn_if_sign_changes(Checker *checker, Operator op, RValue operand, ScalarType type) {
    if (operand.kind != VALUE_CONSTANT || is_float(type) || !depends_on_sign(op)) return;
    int64_t before = constant_value(operand.constant);
    int64_t after = constant_value(constant_convert(checker->arena, operand.constant, type));
    if ((before < 0) != (after < 0) && integer_fits(operand, type) &&
        should_warn(checker, operand.node))
        diag_warning(checker->diagnostics, operand.node->span,
                     "this '%s' is done in %s, where %" PRId64 " is %" PRId64,
                     operator_spelling(op), scalar_info[type].name, before, after);
}

static RValue compute_binary(Checker *checker, Operator op, RValue left, RValue right,
                             ScalarType hint, Node *node) {
    if (hint != NO_HINT && (!is_number(hint) || (is_float(hint) && operator_needs_integers(op))))
        hint = NO_HINT;
    if (operator_shifts(op)) return apply_shift(checker, op, left, right, hint, node);
    if (operator_is_bitwise(op) && is_mask(left) && is_mask(right))
        return truth_value(
            VALUE_MASK, expr_operation(checker, op, node->span, left.expr, right.expr, NULL), node);
    if (left.kind == VALUE_RAW && right.kind == VALUE_RAW && hint == NO_HINT) {
        diag_error(checker->diagnostics, node->span, "nothing here gives these wavelets a type");
        diag_hint(checker->diagnostics, "cast one of them: '(sp)%s[]'", left.channel->name);
        return ERROR_VALUE;
    }
    if (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT) {
        left = comparison_as_0_or_1(checker, left);
        right = comparison_as_0_or_1(checker, right);
    }
    left = operand_for(op, left);
    right = operand_for(op, right);
    if (!require_common_sign(checker, op, left, right) ||
        !require_common_sign(checker, op, right, left))
        return ERROR_VALUE;
    ScalarType type = common_type(left, right, hint);
    warn_if_never_equal(checker, op, left, right, type);
    warn_if_never_equal(checker, op, right, left, type);
    warn_if_sign_changes(checker, op, left, type);
    warn_if_sign_changes(checker, op, right, type);
    const Expr *first = value_as(checker, left, type), *second = value_as(checker, right, type);
    if (operator_compares(op) && type == SCALAR_EP) {
        first = expr_convert(checker, first, SCALAR_SP);
        second = expr_convert(checker, second, SCALAR_SP);
    }
    const Expr *result = expr_operation(checker, op, node->span, first, second, NULL);
    return operator_compares(op) ? truth_value(VALUE_COMPARISON, result, node)
                                 : value_computed(result, node);
}

RValue apply_binary(Checker *checker, Operator op, RValue left, RValue right, ScalarType hint,
                    Node *node) {
    if (!require_operand(checker, op, left) || !require_operand(checker, op, right))
        return ERROR_VALUE;
    if ((op == OPERATOR_MULTIPLY || depends_on_sign(op)) &&
        !(require_amount(checker, left) && require_amount(checker, right)))
        return ERROR_VALUE;
    if (op == OPERATOR_DIVIDE && hint != NO_HINT && is_float(hint))
        warn_of_whole_quotient(checker, left, right, node);
    const char *why_not = NULL;
    if (left.kind == VALUE_CONSTANT && right.kind == VALUE_CONSTANT) {
        RValue result = {.node = node};
        if (fold_binary(checker, op, left, right, &result, &why_not)) return result;
        if (checker->context.dead) return left;
        if (checker->context.wants_constant || !constant_is_zero(right.constant)) {
            diag_error(checker->diagnostics, node->span, "%s in a constant expression", why_not);
            return ERROR_VALUE;
        }
    }
    // A run-time condition may yet guard a division by a parameter that is zero.
    RValue result = compute_binary(checker, op, left, right, hint, node);
    if ((op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && right.kind == VALUE_CONSTANT &&
        constant_is_zero(right.constant) && !is_float(result.type) && should_warn(checker, node))
        diag_warning(checker->diagnostics, node->span, "division by zero");
    return result;
}
