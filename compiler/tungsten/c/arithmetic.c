// Operators. Each is C's own where the bounds of its operands show that to be the same.
#include "compiler/tungsten/c/writer.h"

static const Bounds INT_BOUNDS = {INT32_MIN, INT32_MAX};

static bool is_natural(Code code) { return code.bounds.least >= 0; }

static Code within(Code code, Bounds bounds) {
    code.bounds = bounds;
    return code;
}

static Code as_type(Writer *writer, Code code, ScalarType type) {
    return code.type == type ? code : cast(writer, code, type);
}

static Code prefixed(Writer *writer, const char *op, Code operand) {
    Code code = code_of(operand.type, UNARY, TEXT("%s%s", op, text_of(writer, operand, PRIMARY)),
                        &operand, 1);
    code.is_int = scalar_info[operand.type].words == 1;
    return code;
}

// Integers

static Bounds bounds_after(Operator op, Bounds a, Bounds b) {
    if (op == OPERATOR_ADD) return (Bounds){a.least + b.least, a.most + b.most};
    if (op == OPERATOR_SUBTRACT) return (Bounds){a.least - b.most, a.most - b.least};
    int64_t p = a.least * b.least, q = a.least * b.most, r = a.most * b.least, s = a.most * b.most;
    return (Bounds){MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s))};
}

// What could overflow an int is done without a sign.
static Code modular(Writer *writer, Operator op, Code a, Code b) {
    const char *spelling = operator_spelling(op);
    Precedence precedence = op == OPERATOR_MULTIPLY ? MULTIPLICATIVE : ADDITIVE;
    ScalarType type = a.type;
    if (type == SCALAR_U32) return infix(writer, type, a, spelling, b, precedence);
    Bounds bounds = bounds_after(op, a.bounds, b.bounds);
    if (lies_within(bounds, INT_BOUNDS))
        return within(infix(writer, type, a, spelling, b, precedence), bounds);
    return cast(writer,
                modular(writer, op, cast(writer, a, SCALAR_U32), cast(writer, b, SCALAR_U32)),
                type);
}

static Code negated(Writer *writer, Code a) {
    if (a.type == SCALAR_U32) return prefixed(writer, "-", a);
    Bounds bounds = {-a.bounds.most, -a.bounds.least};
    if (lies_within(bounds, INT_BOUNDS)) return within(prefixed(writer, "-", a), bounds);
    return cast(writer, negated(writer, cast(writer, a, SCALAR_U32)), a.type);
}

static Code complemented(Writer *writer, Code a) {
    if (a.type == SCALAR_U1 || a.type == SCALAR_U32)
        return prefixed(writer, a.type == SCALAR_U1 ? "!" : "~", a);
    return within(prefixed(writer, "~", a), (Bounds){~a.bounds.most, ~a.bounds.least});
}

static Code bitwise(Writer *writer, Operator op, Code a, Code b) {
    if (a.type == SCALAR_U1 && op == OPERATOR_AND)
        return infix(writer, a.type, a, "&&", b, LOGICAL_AND);
    if (a.type == SCALAR_U1 && op == OPERATOR_OR)
        return infix(writer, a.type, a, "||", b, LOGICAL_OR);
    Code code = infix(writer, a.type, a, operator_spelling(op), b, BITWISE);
    if (op != OPERATOR_AND || (!is_natural(a) && !is_natural(b))) return code;
    return within(code, (Bounds){0, MIN(is_natural(a) ? a.bounds.most : INT64_MAX,
                                        is_natural(b) ? b.bounds.most : INT64_MAX)});
}

static Code divided(Writer *writer, const Expr *expr, Code a, Code b) {
    bool divides = expr->operation.op == OPERATOR_DIVIDE;
    if (a.type == SCALAR_U32 && !b.bounds.least)
        b = helper(writer, b.type, "nonzero", &b, 1, where(writer, expr->span));
    else if (!is_natural(a) || b.bounds.least <= 0)
        return as_type(writer,
                       helper(writer, SCALAR_S32, divides ? "quotient" : "modulo", (Code[]){a, b},
                              2, where(writer, expr->span)),
                       a.type);
    return within(
        infix(writer, a.type, a, divides ? "/" : "%", b, MULTIPLICATIVE),
        (Bounds){0, divides ? a.bounds.most / MAX(b.bounds.least, 1) : b.bounds.most - 1});
}

static Code shifted(Writer *writer, Operator op, Code a, Code count) {
    ScalarType type = a.type;
    bool is_short = count.bounds.most<32, is_wide = scalar_info[type].words> 1;
    if (op == OPERATOR_SHIFT_LEFT) {
        if (is_short && type != SCALAR_U32 && is_natural(a) &&
            a.bounds.most << count.bounds.most <= INT32_MAX)
            return within(infix(writer, type, a, "<<", count, BITWISE),
                          (Bounds){0, a.bounds.most << count.bounds.most});
        a = as_type(writer, a, SCALAR_U32);
    } else if (op == OPERATOR_SHIFT_RIGHT) {
        if (!is_natural(a)) a = cast(writer, a, is_wide ? SCALAR_U32 : SCALAR_U16);
    } else {
        a = as_type(writer, a, is_wide ? SCALAR_S32 : SCALAR_XP);
    }
    const char *name = op == OPERATOR_SHIFT_LEFT ? "shl_u32"
                       : a.type == SCALAR_U32    ? "shr_u32"
                                                 : "shr_s32";
    if (!is_short)
        return as_type(writer,
                       helper(writer, a.type == SCALAR_U32 ? a.type : SCALAR_S32, name,
                              (Code[]){a, count}, 2, NULL),
                       type);
    Code code = infix(writer, a.type, a, op == OPERATOR_SHIFT_LEFT ? "<<" : ">>", count, BITWISE);
    if (op != OPERATOR_SHIFT_LEFT && is_natural(a))
        code.bounds = (Bounds){0, a.bounds.most >> count.bounds.least};
    return as_type(writer, code, type);
}

static Code extreme(Writer *writer, Operator op, Code a, Code b) {
    ScalarType type = a.type == SCALAR_EP                           ? SCALAR_SP
                      : a.type == SCALAR_XP || a.type == SCALAR_U16 ? SCALAR_S32
                                                                    : a.type;
    const char *name = TEXT("%s_%s", operator_spelling(op), name_of_type(type));
    Code code = helper(writer, a.type, name, (Code[]){a, b}, 2, NULL);
    code.is_int = type == SCALAR_S32 && a.type != type;
    Bounds x = a.bounds, y = b.bounds;
    return within(code, op == OPERATOR_MIN ? (Bounds){MIN(x.least, y.least), MIN(x.most, y.most)}
                                           : (Bounds){MAX(x.least, y.least), MAX(x.most, y.most)});
}

// Floats. Those that the host cannot do itself are done in doubles, and rounded once.

static Code widened(Writer *writer, Code code) {
    if (!scalar_info[code.type].is_float)
        return code_of(SCALAR_SP, UNARY, TEXT("(double)%s", text_of(writer, code, UNARY)), &code,
                       1);
    return helper(writer, SCALAR_SP, TEXT("from_%s", name_of_type(code.type)), &code, 1, NULL);
}

static Code shortened(Writer *writer, Code wide, ScalarType type) {
    return helper(writer, type, TEXT("to_%s", name_of_type(type)), &wide, 1, NULL);
}

static Code float_operator(Writer *writer, Operator op, const Code *operands) {
    ScalarType type = operands->type;
    bool is_native = type == SCALAR_SP && !writer->compiled->rounding_unknown;
    bool scales = op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE;
    Code codes[3];
    for (int i = 0; i < operator_arity(op); i++)
        codes[i] = is_native ? operands[i] : widened(writer, operands[i]);
    if (is_native && op == OPERATOR_MULTIPLY_ADD)
        return helper(writer, type, "fmaf", (Code[]){codes[1], codes[2], codes[0]}, 3, NULL);
    if (is_native || scales) {
        Code code = infix(writer, SCALAR_SP, codes[0], operator_spelling(op), codes[1],
                          scales ? MULTIPLICATIVE : ADDITIVE);
        if (!is_native) return shortened(writer, code, type);
        // C makes a product of a division by a power of two.
        bool is_product = scales && (op == OPERATOR_MULTIPLY || codes[1].constancy == CONSTANT);
        return is_product ? helper(writer, type, "rounded", &code, 1, NULL) : code;
    }
    if (op == OPERATOR_SUBTRACT) codes[1] = prefixed(writer, "-", codes[1]);
    if (op == OPERATOR_MULTIPLY_ADD)
        codes[1] = infix(writer, SCALAR_SP, codes[1], "*", codes[2], MULTIPLICATIVE);
    return shortened(writer, helper(writer, SCALAR_SP, "oddsum", codes, 2, NULL), type);
}

static Code converted(Writer *writer, const Expr *expr, Code a) {
    ScalarType to = expr->type;
    bool from_float = scalar_info[a.type].is_float, to_float = scalar_info[to].is_float;
    if (expr->operation.must_fit && !lies_within(a.bounds, type_bounds(to)))
        return helper(writer, to, "narrow", &a, 1,
                      TEXT("%s, \"%s does not fit in an xp\"", where(writer, expr->span),
                           expr->operation.must_fit));
    if (!from_float && !to_float) return cast(writer, a, to);
    if (a.type == SCALAR_EP) return reinterpreted(writer, a, to);
    if (a.type == SCALAR_HP) a = cast(writer, widened(writer, a), SCALAR_SP);
    if (!to_float) {
        Bounds bounds = type_bounds(to);
        const char *limits =
            TEXT("%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT, bounds.least, bounds.most);
        return cast(writer, helper(writer, to, "saturate", &a, 1, limits), to);
    }
    bool is_exact = scalar_info[a.type].words == 1 || !writer->compiled->rounding_unknown;
    if (to == SCALAR_SP && (from_float || is_exact)) return as_type(writer, a, to);
    return shortened(writer, widened(writer, a), to);
}

Code write_operator(Writer *writer, const Expr *expr, const Code *operands) {
    Operator op = expr->operation.op;
    bool is_float = scalar_info[operands->type].is_float;
    Code a = wrapped(writer, operands[0]), b = wrapped(writer, operands[operator_arity(op) > 1]);
    switch (op) {
    case OPERATOR_NEGATE:
        if (a.type == SCALAR_HP)
            return infix(writer, a.type, a, "^", code_of(a.type, PRIMARY, "0x8000", NULL, 0),
                         BITWISE);
        return is_float ? prefixed(writer, "-", a) : negated(writer, operands[0]);
    case OPERATOR_NOT: return complemented(writer, operands[0]);
    case OPERATOR_CONVERT: return converted(writer, expr, a);
    case OPERATOR_BITCAST: return reinterpreted(writer, a, expr->type);
    case OPERATOR_ADD:
    case OPERATOR_SUBTRACT:
    case OPERATOR_MULTIPLY:
        return is_float ? float_operator(writer, op, operands)
                        : modular(writer, op, operands[0], operands[1]);
    case OPERATOR_DIVIDE:
    case OPERATOR_REMAINDER:
        return is_float ? float_operator(writer, op, operands) : divided(writer, expr, a, b);
    case OPERATOR_MULTIPLY_ADD: return float_operator(writer, op, operands);
    case OPERATOR_MIN:
    case OPERATOR_MAX: return extreme(writer, op, a, b);
    case OPERATOR_AND:
    case OPERATOR_OR:
    case OPERATOR_XOR: return bitwise(writer, op, a, b);
    case OPERATOR_SHIFT_LEFT:
    case OPERATOR_SHIFT_RIGHT:
    case OPERATOR_SHIFT_ARITHMETIC: return shifted(writer, op, a, b);
    case OPERATOR_EQUAL:
    case OPERATOR_NOT_EQUAL:
    case OPERATOR_LESS:
    case OPERATOR_LESS_EQUAL:
    case OPERATOR_GREATER:
    case OPERATOR_GREATER_EQUAL:
        if (a.type == SCALAR_HP) a = widened(writer, a), b = widened(writer, b);
        return infix(writer, SCALAR_U1, a, operator_spelling(op), b, COMPARISON);
    case OPERATOR_SELECT: break;
    }
    g_assert_not_reached();
}
