// Division and remainder by constants, as multiplications (after Granlund and Montgomery). Needs
// nothing; adds instructions, so a compilation for size does without.
#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

#define SIZED(name, a, b) ir_binary(builder, ir_sized(a, OP_##name##16, OP_##name##32), a, b)

// A 32-bit shift is slow, and by 16 or more the algebra of number_values makes it a 16-bit one.
static Value *shift_right(Builder *builder, Value *x, int count) {
    return SIZED(SLR, x, ir_word(builder, count));
}

static Value *half(Builder *builder, Opcode which, Value *pair) {
    return ir_unary(builder, OP_ZXTD16, ir_unary(builder, which, pair));
}

// The upper half of the unsigned product.
static Value *multiply_high(Builder *builder, Value *x, uint32_t factor) {
    Value *low = ir_word(builder, (int)(factor & UINT16_MAX));
    if (x->width == WIDTH_16)
        return ir_unary(builder, OP_HIGH32, ir_binary(builder, OP_IMUL16UD, x, low));
    Value *high = ir_word(builder, (int)(factor >> 16));
    Value *x0 = ir_unary(builder, OP_LOW32, x), *x1 = ir_unary(builder, OP_HIGH32, x);
    Value *carry = half(builder, OP_HIGH32, ir_binary(builder, OP_IMUL16UD, x0, low));
    Value *middle = SIZED(ADD, carry, ir_binary(builder, OP_IMUL16UD, x1, low));
    Value *other = half(builder, OP_LOW32, middle);
    other = SIZED(ADD, other, ir_binary(builder, OP_IMUL16UD, x0, high));
    Value *top = half(builder, OP_HIGH32, middle);
    top = SIZED(ADD, top, ir_binary(builder, OP_IMUL16UD, x1, high));
    return SIZED(ADD, top, half(builder, OP_HIGH32, other));
}

// x / divisor, unsigned, for x up to `most`. The factor is 2^k / divisor rounded up, for the least
// k at which the excess that this adds to the largest x stays below 1 / divisor.
static Value *unsigned_quotient(Builder *builder, Value *x, uint64_t most, uint32_t divisor) {
    int bits = 16 * x->width, logarithm = (int)g_bit_storage(divisor - 1);
    if (!(divisor & (divisor - 1))) return shift_right(builder, x, __builtin_ctz(divisor));
    for (int shift = 0; shift < logarithm; shift++) {
        uint64_t scale = UINT64_C(1) << (bits + shift), factor = scale / divisor + 1;
        if ((factor * divisor - scale) * most < scale)
            return shift_right(builder, multiply_high(builder, x, factor), shift);
    }
    int twos = __builtin_ctz(divisor);
    if (twos)
        return unsigned_quotient(builder, shift_right(builder, x, twos), most >> twos,
                                 divisor >> twos);
    // The factor needs one bit more than there is, which stands for adding x.
    uint64_t factor = (((UINT64_C(1) << logarithm) - divisor) << bits) / divisor + 1;
    Value *part = multiply_high(builder, x, factor);
    Value *gap = shift_right(builder, SIZED(SUB, x, part), 1);
    return shift_right(builder, SIZED(ADD, gap, part), logarithm - 1);
}

// All ones if x is negative, else zero.
static Value *sign_mask(Builder *builder, Value *x) {
    Value *top = x->width == WIDTH_16 ? x : ir_unary(builder, OP_HIGH32, x);
    Value *mask = ir_binary(builder, OP_SAR16, top, ir_word(builder, 15));
    return x->width == WIDTH_16 ? mask : ir_unary(builder, OP_SXTD16, mask);
}

// Rounding down, a negative x has the quotient ~(~x / divisor).
static Value *floor_quotient(Builder *builder, Value *x, Bounds bounds, uint32_t divisor) {
    if (bounds.least >= 0) return unsigned_quotient(builder, x, MAX(bounds.most, 0), divisor);
    Value *mask = sign_mask(builder, x);
    uint64_t most = MAX(bounds.most, ~bounds.least);
    return SIZED(XOR, mask, unsigned_quotient(builder, SIZED(XOR, x, mask), most, divisor));
}

// x / -d is -(x / d), less one unless d divides x.
static Value *signed_quotient(Builder *builder, Value *x, Bounds bounds, int64_t divisor) {
    Value *quotient = floor_quotient(builder, x, bounds, ABS(divisor));
    if (divisor > 0) return quotient;
    Value *exact = SIZED(EQ, x, SIZED(IMUL, quotient, ir_like(builder, x, -divisor)));
    Value *less = ir_select(builder, exact, ir_like(builder, x, 0), ir_like(builder, x, ~0U));
    return SIZED(SUB, less, quotient);
}

static Value *expand_division(Builder *builder, const Value *value) {
    Opcode opcode = value->op;
    bool is_signed =
        opcode_info[opcode].classes[1] == CLASS_S16 || opcode_info[opcode].classes[1] == CLASS_S32;
    bool remainder = opcode == ir_sized(value, OP_IMOD16, OP_IMOD32) ||
                     opcode == ir_sized(value, OP_UMOD16, OP_UMOD32);
    Value *x = ir_arg(value, 0), *divisor = ir_arg(value, 1);
    Conditions conditions = conditions_at(value->block);
    Bounds bounds = bounds_of(x, &conditions);
    uint64_t most = bounds.least < 0 ? (UINT64_C(1) << 16 * x->width) - 1 : (uint64_t)bounds.most;
    Value *quotient = is_signed
                          ? signed_quotient(builder, x, bounds, bounds_of(divisor, NULL).least)
                          : unsigned_quotient(builder, x, most, divisor->bits);
    return remainder ? SIZED(SUB, x, SIZED(IMUL, quotient, divisor)) : quotient;
}

void expand_divisions(Module *module, Routine *routine) {
    if (module->optimises_size) return;
    EACH_BLOCK (block, routine) {
        // Until the vectoriser has run, a remainder says more about its bounds than what it
        // becomes.
        if (!module->vectorised && !block->loop) continue;
        EACH_VALUE (value, block) {
            if (!ir_computes(value) || !opcode_info[value->op].divides || ir_has_effects(value))
                continue;
            Builder builder = ir_before(module, routine, value);
            ir_replace(value, expand_division(&builder, value));
        }
    }
}
