// Operators. Each is C's own where the bounds of its operands show that to be the same.
#include "compiler/tungsten/c/writer.h"

static const CBounds INT_BOUNDS = {INT32_MIN, INT32_MAX};

static bool is_natural(CExpr code) { return code.bounds.least >= 0; }

static CExpr within(CExpr code, CBounds bounds) {
    code.bounds = bounds;
    return code;
}

static CExpr as_type(CWriter *writer, CExpr code, ScalarType type) {
    return code.type == type ? code : cast(writer, code, type);
}

static CExpr prefixed(CWriter *writer, const char *op, CExpr operand) {
    CExpr code = c_expr(operand.type, UNARY, TEXT("%s%s", op, text_of(writer, operand, PRIMARY)),
                        &operand, 1);
    code.is_int = scalar_info[operand.type].words == 1;
    return code;
}

// Integers

static CBounds bounds_after(Operator op, CBounds a, CBounds b) {
    if (op == OPERATOR_ADD) return (CBounds){a.least + b.least, a.most + b.most};
    if (op == OPERATOR_SUBTRACT) return (CBounds){a.least - b.most, a.most - b.least};
    int64_t p = a.least * b.least, q = a.least * b.most, r = a.most * b.least, s = a.most * b.most;
    return (CBounds){MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s))};
}

// What could overflow an int is done without a sign.
static CExpr modular(CWriter *writer, Operator op, CExpr a, CExpr b) {
    const char *spelling = operator_spelling(op);
    CPrecedence precedence = op == OPERATOR_MULTIPLY ? MULTIPLICATIVE : ADDITIVE;
    ScalarType type = a.type;
    if (type == SCALAR_U32) return infix(writer, type, a, spelling, b, precedence);
    CBounds bounds = bounds_after(op, a.bounds, b.bounds);
    if (lies_within(bounds, INT_BOUNDS))
        return within(infix(writer, type, a, spelling, b, precedence), bounds);
    return cast(writer,
                modular(writer, op, cast(writer, a, SCALAR_U32), cast(writer, b, SCALAR_U32)),
                type);
}

static CExpr negated(CWriter *writer, CExpr a) {
    if (a.type == SCALAR_U32) return prefixed(writer, "-", a);
    CBounds bounds = {-a.bounds.most, -a.bounds.least};
    if (lies_within(bounds, INT_BOUNDS)) return within(prefixed(writer, "-", a), bounds);
    return cast(writer, negated(writer, cast(writer, a, SCALAR_U32)), a.type);
}

static CExpr complemented(CWriter *writer, CExpr a) {
    if (a.type == SCALAR_U1 || a.type == SCALAR_U32)
        return prefixed(writer, a.type == SCALAR_U1 ? "!" : "~", a);
    return within(prefixed(writer, "~", a), (CBounds){~a.bounds.most, ~a.bounds.least});
}

static CExpr bitwise(CWriter *writer, Operator op, CExpr a, CExpr b) {
    if (a.type == SCALAR_U1 && op == OPERATOR_AND)
        return infix(writer, a.type, a, "&&", b, LOGICAL_AND);
    if (a.type == SCALAR_U1 && op == OPERATOR_OR)
        return infix(writer, a.type, a, "||", b, LOGICAL_OR);
    CExpr code = infix(writer, a.type, a, operator_spelling(op), b, BITWISE);
    if (op != OPERATOR_AND || (!is_natural(a) && !is_natural(b))) return code;
    return within(code, (CBounds){0, MIN(is_natural(a) ? a.bounds.most : INT64_MAX,
                                         is_natural(b) ? b.bounds.most : INT64_MAX)});
}

static CExpr divided(CWriter *writer, const Expr *expr, CExpr a, CExpr b) {
    bool divides = expr->operation.op == OPERATOR_DIVIDE;
    if (a.type == SCALAR_U32 && !b.bounds.least)
        b = prelude_call(writer, b.type, "nonzero", &b, 1, fault_site(writer, expr->span));
    else if (!is_natural(a) || b.bounds.least <= 0)
        return as_type(writer,
                       prelude_call(writer, SCALAR_S32, divides ? "quotient" : "modulo",
                                    (CExpr[]){a, b}, 2, fault_site(writer, expr->span)),
                       a.type);
    return within(
        infix(writer, a.type, a, divides ? "/" : "%", b, MULTIPLICATIVE),
        (CBounds){0, divides ? a.bounds.most / MAX(b.bounds.least, 1) : b.bounds.most - 1});
}

static CExpr shifted(CWriter *writer, Operator op, CExpr a, CExpr count) {
    ScalarType type = a.type;
    bool is_short = count.bounds.most < 32;
    bool is_wide = scalar_info[type].words > 1;
    if (op == OPERATOR_SHIFT_LEFT) {
        if (is_short && type != SCALAR_U32 && is_natural(a) &&
            a.bounds.most << count.bounds.most <= INT32_MAX)
            return within(infix(writer, type, a, "<<", count, BITWISE),
                          (CBounds){0, a.bounds.most << count.bounds.most});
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
                       prelude_call(writer, a.type == SCALAR_U32 ? a.type : SCALAR_S32, name,
                                    (CExpr[]){a, count}, 2, NULL),
                       type);
    CExpr code = infix(writer, a.type, a, op == OPERATOR_SHIFT_LEFT ? "<<" : ">>", count, BITWISE);
    if (op != OPERATOR_SHIFT_LEFT && is_natural(a))
        code.bounds = (CBounds){0, a.bounds.most >> count.bounds.least};
    return as_type(writer, code, type);
}

static CExpr extreme(CWriter *writer, Operator op, CExpr a, CExpr b) {
    ScalarType type = a.type == SCALAR_EP                           ? SCALAR_SP
                      : a.type == SCALAR_XP || a.type == SCALAR_U16 ? SCALAR_S32
                                                                    : a.type;
    const char *name = TEXT("%s_%s", operator_spelling(op), name_of_type(type));
    CExpr code = prelude_call(writer, a.type, name, (CExpr[]){a, b}, 2, NULL);
    code.is_int = type == SCALAR_S32 && a.type != type;
    CBounds x = a.bounds, y = b.bounds;
    return within(code, op == OPERATOR_MIN ? (CBounds){MIN(x.least, y.least), MIN(x.most, y.most)}
                                           : (CBounds){MAX(x.least, y.least), MAX(x.most, y.most)});
}

// Floats. Those that the host cannot do itself are done in doubles, and rounded once.

static CExpr widened(CWriter *writer, CExpr code) {
    if (!scalar_info[code.type].is_float)
        return c_expr(SCALAR_SP, UNARY, TEXT("(double)%s", text_of(writer, code, UNARY)), &code, 1);
    return prelude_call(writer, SCALAR_SP, TEXT("from_%s", name_of_type(code.type)), &code, 1,
                        NULL);
}

static CExpr shortened(CWriter *writer, CExpr wide, ScalarType type) {
    return prelude_call(writer, type, TEXT("to_%s", name_of_type(type)), &wide, 1, NULL);
}

static CExpr float_operator(CWriter *writer, Operator op, const CExpr *operands) {
    ScalarType type = operands->type;
    bool is_native = type == SCALAR_SP && !writer->compiled->rounding_unknown;
    bool scales = op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE;
    CExpr codes[3];
    for (int i = 0; i < operator_arity(op); i++)
        codes[i] = is_native ? operands[i] : widened(writer, operands[i]);
    if (is_native && op == OPERATOR_MULTIPLY_ADD)
        return prelude_call(writer, type, "fmaf", (CExpr[]){codes[1], codes[2], codes[0]}, 3, NULL);
    if (is_native || scales) {
        CExpr code = infix(writer, SCALAR_SP, codes[0], operator_spelling(op), codes[1],
                           scales ? MULTIPLICATIVE : ADDITIVE);
        if (!is_native) return shortened(writer, code, type);
        // C makes a product of a division by a power of two.
        bool is_product = scales && (op == OPERATOR_MULTIPLY || codes[1].constancy == CONSTANT);
        return is_product ? prelude_call(writer, type, "rounded", &code, 1, NULL) : code;
    }
    if (op == OPERATOR_SUBTRACT) codes[1] = prefixed(writer, "-", codes[1]);
    if (op == OPERATOR_MULTIPLY_ADD)
        codes[1] = infix(writer, SCALAR_SP, codes[1], "*", codes[2], MULTIPLICATIVE);
    return shortened(writer, prelude_call(writer, SCALAR_SP, "oddsum", codes, 2, NULL), type);
}

static CExpr converted(CWriter *writer, const Expr *expr, CExpr a) {
    ScalarType to = expr->type;
    bool from_float = scalar_info[a.type].is_float, to_float = scalar_info[to].is_float;
    if (expr->operation.must_fit && !lies_within(a.bounds, type_bounds(to)))
        return prelude_call(writer, to, "narrow", &a, 1,
                            TEXT("%s, \"%s does not fit in an xp\"", fault_site(writer, expr->span),
                                 expr->operation.must_fit));
    if (!from_float && !to_float) return cast(writer, a, to);
    if (a.type == SCALAR_EP) return reinterpreted(writer, a, to);
    if (a.type == SCALAR_HP) a = cast(writer, widened(writer, a), SCALAR_SP);
    if (!to_float) {
        CBounds bounds = type_bounds(to);
        const char *limits =
            TEXT("%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT, bounds.least, bounds.most);
        return cast(writer, prelude_call(writer, to, "saturate", &a, 1, limits), to);
    }
    bool is_exact = scalar_info[a.type].words == 1 || !writer->compiled->rounding_unknown;
    if (to == SCALAR_SP && (from_float || is_exact)) return as_type(writer, a, to);
    return shortened(writer, widened(writer, a), to);
}

CExpr write_operator(CWriter *writer, const Expr *expr, const CExpr *operands) {
    Operator op = expr->operation.op;
    bool is_float = scalar_info[operands->type].is_float;
    CExpr a = wrapped(writer, operands[0]), b = wrapped(writer, operands[operator_arity(op) > 1]);
    switch (op) {
    case OPERATOR_NEGATE:
        if (a.type == SCALAR_HP)
            return infix(writer, a.type, a, "^", c_expr(a.type, PRIMARY, "0x8000", NULL, 0),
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
