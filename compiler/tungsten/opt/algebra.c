#include "compiler/tungsten/opt/algebra.h"

#include "compiler/tungsten/ir/fold.h"
#include "lib/machine/numbers.h"

// Whether `value` is `opcode` of a constant; sets `*bits` to that.
static bool has_constant(const Value *value, int opcode, uint32_t *bits) {
    if (value->op != opcode || !ir_is_constant(ir_arg(value, 1))) return false;
    *bits = ir_arg(value, 1)->bits;
    return true;
}

// Integers

static Value *simplify_sum(Builder *builder, Value *a, Value *b) {
    Opcode subtract = ir_sized(a, OP_SUB16, OP_SUB32), negate = ir_sized(a, OP_NEG16, OP_NEG32);
    if (b->op == negate) return ir_binary(builder, subtract, a, ir_arg(b, 0));
    return a->op == subtract && ir_arg(a, 1) == b ? ir_arg(a, 0) : NULL;
}

static Value *simplify_difference(Builder *builder, Value *a, Value *b) {
    Opcode add = ir_sized(a, OP_ADD16, OP_ADD32);
    if (b->op == ir_sized(a, OP_NEG16, OP_NEG32)) return ir_binary(builder, add, a, ir_arg(b, 0));
    for (int i = 0; a->op == add && i < 2; i++)
        if (ir_arg(a, i) == b) return ir_arg(a, !i);
    return NULL;
}

// j - x == k is x == j - k.
static Value *solve_equality(Builder *builder, Value *a, Value *b) {
    if (a->op != OP_SUB16 || !ir_is_constant(ir_arg(a, 0)) || !ir_is_constant(b)) return NULL;
    return ir_binary(builder, OP_EQ16, ir_arg(a, 1), ir_binary(builder, OP_SUB16, ir_arg(a, 0), b));
}

// (x op j) op k is x op (j op k).
static Value *gather_constants(Builder *builder, Opcode opcode, Value *a, Value *b) {
    if (a->op != opcode || !ir_is_constant(b) || !ir_is_constant(ir_arg(a, 1))) return NULL;
    return ir_binary(builder, opcode, ir_arg(a, 0), ir_binary(builder, opcode, ir_arg(a, 1), b));
}

static Value *simplify_and(Builder *builder, Value *a, Value *b) {
    if (a == b) return a;
    if (ir_is_constant(b) && !(b->bits & (b->bits + 1)) && is_within(a, 0, b->bits)) return a;
    if (b->op == ir_sized(a, OP_NOT16, OP_NOT32) && !ir_is_constant(a))
        return ir_binary(builder, ir_sized(a, OP_ANDN16, OP_ANDN32), a, ir_arg(b, 0));
    if (a->op == OP_SELECT16 && ir_equals(ir_arg(a, 0), 1) && ir_equals(ir_arg(a, 1), 0) &&
        is_within(b, 0, 1))
        return ir_select(builder, ir_arg(a, 2), b, ir_arg(a, 1));
    return NULL;
}

static Value *simplify_shift(Builder *builder, Opcode opcode, Value *a, Value *count) {
    uint32_t earlier;
    if (!ir_is_constant(count)) return NULL;
    if (has_constant(a, opcode, &earlier))
        return ir_binary(builder, opcode, ir_arg(a, 0),
                         ir_word(builder, (int)MIN(earlier + count->bits, 32)));
    if (opcode == OP_SLL16 && count->bits < 16 && has_constant(a, OP_IMUL16, &earlier))
        return ir_binary(builder, OP_IMUL16, ir_arg(a, 0),
                         ir_word(builder, (int)(earlier << count->bits)));
    return NULL;
}

// 32-bit multiplications, divisions and shifts are slow, and often 16 bits would do.

static bool is_widened(const Value *value) {
    return ir_is_constant(value) || value->op == OP_SXTD16 || value->op == OP_ZXTD16;
}

static Value *low_half(Builder *builder, Value *pair) { return ir_unary(builder, OP_LOW32, pair); }

static Value *narrow_operation(Builder *builder, Opcode opcode, Value *a, Value *b) {
    Value *first = low_half(builder, a);
    return ir_binary(builder, opcode, first, low_half(builder, b));
}

static Value *narrow_product(Builder *builder, Value *a, Value *b) {
    if (is_within(a, INT16_MIN, INT16_MAX) && is_within(b, INT16_MIN, INT16_MAX))
        return narrow_operation(builder, OP_IMUL16SD, a, b);
    if (is_within(a, 0, UINT16_MAX) && is_within(b, 0, UINT16_MAX))
        return narrow_operation(builder, OP_IMUL16UD, a, b);
    return NULL;
}

static Value *narrow_division(Builder *builder, Opcode narrow, Value *a, Value *b) {
    if (!is_within(a, 0, UINT16_MAX) || !is_within(b, 0, UINT16_MAX)) return NULL;
    return ir_unary(builder, OP_ZXTD16, narrow_operation(builder, narrow, a, b));
}

static Value *narrow_shift(Builder *builder, Opcode opcode, Value *a, Value *count) {
    if (!ir_is_constant(count)) return NULL;
    if (opcode == OP_SLL32 && count->bits == 1) return ir_binary(builder, OP_ADD32, a, a);
    if (count->bits < 16)
        return opcode == OP_SLL32 && is_widened(a)
                   ? narrow_product(builder, a, ir_like(builder, a, 1U << count->bits))
                   : NULL;
    Value *rest = ir_word(builder, (int)count->bits - 16);
    if (opcode == OP_SLL32)
        return ir_binary(builder, OP_MERGE32,
                         ir_binary(builder, OP_SLL16, low_half(builder, a), rest),
                         ir_word(builder, 0));
    bool signs = opcode == OP_SAR32;
    Value *high = ir_unary(builder, OP_HIGH32, a);
    return ir_unary(builder, signs ? OP_SXTD16 : OP_ZXTD16,
                    ir_binary(builder, signs ? OP_SAR16 : OP_SLR16, high, rest));
}

static Value *narrow_result(Builder *builder, const Value *pair) {
    static const uint8_t narrow[OPCODE_COUNT] = {
        [OP_ADD32] = OP_ADD16, [OP_SUB32] = OP_SUB16, [OP_IMUL32] = OP_IMUL16,
        [OP_AND32] = OP_AND16, [OP_OR32] = OP_OR16,   [OP_XOR32] = OP_XOR16,
    };
    if (!ir_computes(pair) || pair->count != 2) return NULL;
    Value *a = ir_arg(pair, 0), *b = ir_arg(pair, 1);
    if (pair->op == OP_IMUL16SD || pair->op == OP_IMUL16UD)
        return ir_binary(builder, OP_IMUL16, a, b);
    return narrow[pair->op] && is_widened(a) && is_widened(b)
               ? narrow_operation(builder, narrow[pair->op], a, b)
               : NULL;
}

static Value *join_halves(Builder *builder, Value *low, Value *high) {
    if (low->op != OP_ZXTD16 || high->op != OP_MERGE32 || !ir_equals(ir_arg(high, 1), 0))
        return NULL;
    return ir_binary(builder, OP_MERGE32, ir_arg(high, 0), ir_arg(low, 0));
}

// Floats. Every rule is exact in any rounding mode, and for zeros and infinities.

// Whether a constant is a power of two whose reciprocal is a normal number too.
static bool is_power_of_two(const Value *value, int *power) {
    if (!ir_is_constant(value)) return false;
    bool half = value->width == WIDTH_16;
    bool exact = frexpf(half ? half_to_float(value->bits) : bits_float(value->bits), power) == 0.5F;
    --*power;
    return exact && ABS(*power) <= (half ? 14 : 126);
}

static Value *scale(Builder *builder, Value *a, int power) {
    if (!power) return a;
    if (a->width == WIDTH_32) return ir_binary(builder, OP_FSCALES, a, ir_word(builder, power));
    return ir_binary(builder, OP_FMULH, a, ir_word(builder, float_to_half(ldexpf(1, power))));
}

// Takes a negated source into the instruction.
static Value *absorb_negation(Builder *builder, const Value *value, Opcode turned) {
    Value *args[3] = {NULL};
    for (int i = 0; i < value->count; i++) args[i] = ir_arg(value, i);
    for (int i = 1; i < value->count; i++) {
        if (args[i]->op != ir_sized(value, OP_FNEGH, OP_FNEGS)) continue;
        args[i] = ir_arg(args[i], 0);
        return ir_compute(builder, turned, args[0], args[1], args[2]);
    }
    return NULL;
}

// Choices

// A choice between the two things compared. Floats that compare equal may differ in their bits.
static Value *choose_extreme(Builder *builder, Value *yes, Value *no, const Value *test) {
    static const uint8_t extremes[OPCODE_COUNT][2] = {
        [OP_LT16] = {OP_MIN16, OP_MAX16},    [OP_LTE16] = {OP_MIN16, OP_MAX16},
        [OP_LTU16] = {OP_MINU16, OP_MAXU16}, [OP_LTEU16] = {OP_MINU16, OP_MAXU16},
        [OP_LT32] = {OP_MIN32, OP_MAX32},    [OP_LTE32] = {OP_MIN32, OP_MAX32},
        [OP_LTU32] = {OP_MINU32, OP_MAXU32}, [OP_LTEU32] = {OP_MINU32, OP_MAXU32},
        [OP_FLTS] = {OP_FMINS, OP_FMAXS},    [OP_FLTH] = {OP_FMINH, OP_FMAXH},
    };
    for (int greater = 0; greater < 2 && extremes[test->op][0]; greater++)
        if (ir_arg(test, greater) == yes && ir_arg(test, !greater) == no)
            return ir_binary(builder, extremes[test->op][greater], no, yes);
    return NULL;
}

// A choice on `x == k`, where x is a truth value or another choice between constants.
static Value *choose_by_flag(Builder *builder, Value *yes, Value *no, const Value *test) {
    uint32_t k;
    if (!has_constant(test, OP_EQ16, &k)) return NULL;
    Value *flag = ir_arg(test, 0);
    if (flag->op == OP_SELECT16 && ir_is_constant(ir_arg(flag, 0)) &&
        ir_is_constant(ir_arg(flag, 1)))
        return ir_select(builder, ir_arg(flag, 2), ir_equals(ir_arg(flag, 0), k) ? yes : no,
                         ir_equals(ir_arg(flag, 1), k) ? yes : no);
    bool repeats = yes->width == WIDTH_16 && k <= 1 && ir_equals(yes, k) && ir_equals(no, !k);
    return repeats && is_within(flag, 0, 1) ? flag : NULL;
}

static Value *simplify_choice(Builder *builder, Value *yes, Value *no, Value *test) {
    if (ir_is_constant(test)) return NULL;
    for (int i = 0; i < 2; i++) {
        const Value *inner = i ? no : yes;
        if (inner->op == ir_sized(yes, OP_SELECT16, OP_SELECT32) && ir_arg(inner, 2) == test)
            return ir_select(builder, test, i ? yes : ir_arg(yes, 0), i ? ir_arg(no, 1) : no);
    }
    Value *extreme = choose_extreme(builder, yes, no, test);
    return extreme ? extreme : choose_by_flag(builder, yes, no, test);
}

// Rules that are tried with the two sources either way round.
static Value *simplify_commuting(Builder *builder, Opcode opcode, Value *a, Value *b) {
    Value *joined = NULL;
    switch (opcode) {
    case OP_ADD32: joined = join_halves(builder, a, b); G_GNUC_FALLTHROUGH;
    case OP_ADD16: return joined ? joined : simplify_sum(builder, a, b);
    case OP_AND16:
    case OP_AND32: joined = simplify_and(builder, a, b); break;
    case OP_OR16:
    case OP_OR32: joined = a == b ? a : join_halves(builder, a, b); break;
    case OP_XOR16:
    case OP_XOR32: joined = a == b ? ir_like(builder, a, 0) : NULL; break;
    case OP_IMUL32: joined = narrow_product(builder, a, b); break;
    case OP_IMUL16: break;
    default: return NULL;
    }
    return joined ? joined : gather_constants(builder, opcode, a, b);
}

static Value *simplify_binary(Builder *builder, const Value *value, Value *a, Value *b) {
    Opcode opcode = value->op;
    Value *simpler = simplify_commuting(builder, opcode, a, b);
    if (!simpler) simpler = simplify_commuting(builder, opcode, b, a);
    if (simpler) return simpler;
    int power;
    switch (opcode) {
    case OP_SUB16:
    case OP_SUB32: return simplify_difference(builder, a, b);
    case OP_SLL16:
    case OP_SLR16:
    case OP_SAR16: return simplify_shift(builder, opcode, a, b);
    case OP_SLL32:
    case OP_SLR32:
    case OP_SAR32:
        simpler = simplify_shift(builder, opcode, a, b);
        return simpler ? simpler : narrow_shift(builder, opcode, a, b);
    case OP_IDIV32:
    case OP_UDIV32: return narrow_division(builder, OP_UDIV16, a, b);
    case OP_IMOD32:
    case OP_UMOD32: return narrow_division(builder, OP_UMOD16, a, b);
    case OP_FMULS: return is_power_of_two(b, &power) ? scale(builder, a, power) : NULL;
    case OP_FDIVS:
    case OP_FDIVH: return is_power_of_two(b, &power) ? scale(builder, a, -power) : NULL;
    case OP_FADDS: return absorb_negation(builder, value, OP_FSUBS);
    case OP_FSUBS: return absorb_negation(builder, value, OP_FADDS);
    case OP_FADDH: return absorb_negation(builder, value, OP_FSUBH);
    case OP_FSUBH: return absorb_negation(builder, value, OP_FADDH);
    default: return NULL;
    }
}

Value *simplify_algebra(Builder *builder, const Value *value, const Conditions *conditions) {
    Value *a = ir_arg(value, 0), *b = value->count > 1 ? ir_arg(value, 1) : NULL;
    Value *c = value->count > 2 ? ir_arg(value, 2) : NULL;
    Value *folded = ir_fold(builder, value->op, a, b, c);
    if (folded) return folded;
    if (value->width == WIDTH_PREDICATE) {
        int result = decide_comparison(value->op, a, b, conditions);
        if (result != UNSET) return ir_like(builder, value, result);
        return value->op == OP_EQ16 ? solve_equality(builder, a, b) : NULL;
    }
    switch (value->op) {
    case OP_NEG16:
    case OP_NEG32:
    case OP_NOT16:
    case OP_NOT32:
    case OP_FNEGS:
    case OP_FNEGH: return a->op == value->op ? ir_arg(a, 0) : NULL;
    case OP_LOW32: return narrow_result(builder, a);
    case OP_SELECT16:
    case OP_SELECT32: return simplify_choice(builder, a, b, c);
    case OP_FMACS: return absorb_negation(builder, value, OP_FMSS);
    case OP_FMACH: return absorb_negation(builder, value, OP_FMSH);
    default: return b && !c ? simplify_binary(builder, value, a, b) : NULL;
    }
}
