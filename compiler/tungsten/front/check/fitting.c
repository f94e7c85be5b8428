// Whether a type can hold a constant. An amount must keep its value. A constant that is written as
// bits need only have room, and may change its sign. That change is remembered, and is an error if
// the constant is later used as a number.
#include "compiler/tungsten/front/check/checker.h"

static int64_t modulus_of(ScalarType type) { return (int64_t)1 << (is_wide(type) ? 32 : 16); }

bool has_room_for(ScalarType type, const Constant *constant) {
    int64_t number = constant_value(constant), modulus = modulus_of(type);
    return !constant_is_float(constant) && number >= -modulus / 2 && number < modulus;
}

static bool keeps_its_value(Checker *checker, const Constant *constant, ScalarType type) {
    const Constant *result = constant_convert(checker->arena, constant, type);
    if (is_float(type))
        return constant_is_finite(constant) == constant_is_finite(result) &&
               constant_is_zero(constant) == constant_is_zero(result);
    return constant_is_whole(constant) && constant_value(constant) == constant_value(result);
}

bool integer_fits(RValue value, ScalarType type) {
    int64_t number = constant_value(value.constant);
    int64_t least = scalar_info[type].is_signed ? -modulus_of(type) / 2 : 0;
    return has_room_for(type, value.constant) &&
           (value.notation != NOTATION_AMOUNT ||
            (number >= least && number < least + modulus_of(type)));
}

bool constant_fits(Checker *checker, RValue value, ScalarType type) {
    if (keeps_its_value(checker, value.constant, type)) return true;
    if (is_float(type) || type == SCALAR_U1) return false;
    // Constants do not wrap, so the complement of a mask has ones all the way up.
    const Constant *complement =
        value.notation < NOTATION_BITWISE || constant_is_float(value.constant)
            ? NULL
            : constant_unary(checker->arena, OPERATOR_NOT, value.constant);
    return integer_fits(value, type) || (complement && has_room_for(type, complement));
}

void hint_at_fit(Checker *checker, RValue value, ScalarType type) {
    const char *name = scalar_info[type].name;
    if (is_float(type) || !has_room_for(type, value.constant))
        diag_hint(
            checker->diagnostics, "use a type that holds it; a cast to %s would give %s", name,
            constant_text(checker->arena, constant_convert(checker->arena, value.constant, type)));
    else
        diag_hint(checker->diagnostics, "use a type that holds it, or write 0x%x if bits are meant",
                  constant_bits(value.constant, type));
}

bool require_fit(Checker *checker, RValue value, ScalarType type) {
    if (checker->context.dead || type == SCALAR_U1) return true;
    bool widens = is_float(type) || (is_wide(type) && !is_wide(value.type));
    if (widens && !require_amount(checker, value)) return false;
    if (is_float(type) && !is_float(value.type) && !require_no_overflow(checker, value))
        return false;
    if (constant_fits(checker, value, type)) return true;
    diag_error(checker->diagnostics, value.node->span, "%s does not fit in %s",
               constant_text(checker->arena, value.constant), scalar_info[type].name);
    hint_at_fit(checker, value, type);
    return false;
}

bool refuse_changed_sign(Checker *checker, RValue value) {
    if (checker->context.dead) return true;
    diag_error(checker->diagnostics, value.node->span, "this did not fit in %s, and has become %s",
               scalar_info[value.type].name, constant_text(checker->arena, value.constant));
    diag_hint(checker->diagnostics, "as it is used as a number here, declare it with a wider type");
    return false;
}

bool require_amount(Checker *checker, RValue value) {
    return !value.turned_negative || value.notation == NOTATION_HEXADECIMAL ||
           refuse_changed_sign(checker, value);
}

bool require_no_overflow(Checker *checker, RValue value) {
    if (!value.overflowed || checker->context.dead) return true;
    diag_error(checker->diagnostics, value.node->span, "this does not fit in %s, and becomes %s",
               scalar_info[value.type].name, constant_text(checker->arena, value.constant));
    diag_hint(checker->diagnostics, "if that is meant, cast it: '(%s)(...)'",
              scalar_info[value.type].name);
    return false;
}

// Notation

RValue value_written(const Constant *constant, const char *digits, Node *node) {
    RValue value = value_untyped(constant, node);
    if (strpbrk(digits, "xX")) value.notation = NOTATION_HEXADECIMAL;
    return value;
}

RValue value_as_bits(RValue value) {
    value.notation = NOTATION_HEXADECIMAL;
    return value;
}

RValue constant_retyped(Checker *checker, RValue value, ScalarType type, Node *node) {
    RValue result = value_typed(constant_convert(checker->arena, value.constant, type), type, node);
    if (is_float(type)) return result;
    result.notation = value.notation;
    result.turned_negative = constant_value(result.constant) < 0 &&
                             (value.turned_negative || constant_value(value.constant) > 0);
    return result;
}

void inherit_notation(RValue *result, Operator op, RValue left, RValue right) {
    if (operator_compares(op)) return;
    if (operator_shifts(op)) right = left;
    bool on_bits = operator_is_bitwise(op) || operator_shifts(op);
    Notation least = MIN(left.notation, right.notation), most = MAX(left.notation, right.notation);
    int64_t number = constant_value(result->constant);
    bool is_arithmetic = !on_bits && op != OPERATOR_REMAINDER;
    result->overflowed |= is_arithmetic && (left.overflowed || right.overflowed);
    if (is_float(result->type)) return;
    result->turned_negative =
        is_arithmetic && number < 0 && (left.turned_negative || right.turned_negative);
    if ((on_bits ? most : least) == NOTATION_HEXADECIMAL)
        result->notation = NOTATION_HEXADECIMAL;
    else if (op == OPERATOR_NEGATE && number == -1 && left.node->kind == NODE_NUMBER)
        result->notation = NOTATION_MINUS_ONE;
    else if ((on_bits || most >= NOTATION_BITWISE) && (number < 0 || number > INT16_MAX))
        result->notation = NOTATION_BITWISE;
}
