#include "compiler/tungsten/ir/fold.h"

#include <fenv.h>

// Whether its first two sources may change places.
static bool opcode_commutes(Opcode opcode) {
    static const bool commutes[OPCODE_COUNT] = {
        [OP_ADD16] = 1,    [OP_AND16] = 1,    [OP_OR16] = 1,  [OP_XOR16] = 1,  [OP_IMUL16] = 1,
        [OP_IMUL16SD] = 1, [OP_IMUL16UD] = 1, [OP_MIN16] = 1, [OP_MAX16] = 1,  [OP_MINU16] = 1,
        [OP_MAXU16] = 1,   [OP_ADD32] = 1,    [OP_AND32] = 1, [OP_OR32] = 1,   [OP_XOR32] = 1,
        [OP_IMUL32] = 1,   [OP_MIN32] = 1,    [OP_MAX32] = 1, [OP_MINU32] = 1, [OP_MAXU32] = 1,
        [OP_EQ16] = 1,     [OP_EQ32] = 1,     [OP_FEQS] = 1,  [OP_FEQH] = 1,   [OP_FADDS] = 1,
        [OP_FMULS] = 1,    [OP_FADDH] = 1,    [OP_FMULH] = 1, [OP_FADDE] = 1,  [OP_FMULE] = 1,
    };
    return commutes[opcode];
}

bool ir_same_computation(const Value *first, const Value *second) {
    if (first->op != second->op || !ir_computes(first)) return false;
    bool turned = opcode_commutes(first->op) && ir_arg(first, 0) != ir_arg(second, 0);
    for (int i = 0; i < first->count; i++)
        if (ir_arg(first, i) != ir_arg(second, i ^ turned)) return false;
    return true;
}

bool opcode_rounds(Opcode opcode) {
    const OperandClass *classes = opcode_info[opcode].classes;
    return classes[0] != CLASS_PRED && (class_is_float(classes[0]) || class_is_float(classes[1]));
}

// Rounding down and up bound the other modes, so where those two agree, all do.
static bool is_exact(Opcode opcode, const uint32_t sources[3]) {
    int mode = fegetround();
    uint32_t down = 0, up = 0;
    fesetround(FE_DOWNWARD);
    isa_evaluate(opcode, sources, &down);
    fesetround(FE_UPWARD);
    isa_evaluate(opcode, sources, &up);
    fesetround(mode);
    return down == up;
}

bool ir_evaluate(const Module *module, Opcode opcode, const uint32_t sources[3], uint32_t *result) {
    if (module->rounding_unknown && opcode_rounds(opcode) && !is_exact(opcode, sources))
        return false;
    return isa_evaluate(opcode, sources, result);
}

static Value *fold_constants(Module *module, Opcode opcode, Value *const args[3]) {
    uint32_t sources[3] = {0}, result;
    for (int i = 0; i < 3 && args[i]; i++) {
        if (!ir_is_constant(args[i])) return NULL;
        sources[i] = args[i]->bits;
    }
    if (!ir_evaluate(module, opcode, sources, &result)) return NULL;
    return ir_constant(module, ir_class_width(opcode_info[opcode].classes[0]), result);
}

static Value *fold_add(Builder *builder, Opcode add, Value *a, uint32_t k) {
    if (k == 0) return a;
    if (a->op == IR_ADDRESS)
        return ir_address(builder->module, (Memory){a->memory.storage, a->memory.offset + (int)k});
    if (a->op != add || !ir_is_constant(ir_arg(a, 1))) return NULL;
    return ir_binary(builder, add, ir_arg(a, 0), ir_like(builder, a, ir_arg(a, 1)->bits + k));
}

// A multiplication, division or remainder by 2 to the power `shift`.
static Value *fold_power(Builder *builder, Opcode opcode, Value *a, int shift) {
    bool negative = shift == 16 * a->width - 1;
    Value *count = ir_word(builder, shift);
    Value *mask = ir_like(builder, a, (1U << shift) - 1);
    Opcode and = ir_sized(a, OP_AND16, OP_AND32);
    switch (opcode) {
    case OP_IMUL16:
    case OP_IMUL32: return ir_binary(builder, ir_sized(a, OP_SLL16, OP_SLL32), a, count);
    case OP_UDIV16:
    case OP_UDIV32: return ir_binary(builder, ir_sized(a, OP_SLR16, OP_SLR32), a, count);
    case OP_UMOD16:
    case OP_UMOD32: return ir_binary(builder, and, a, mask);
    case OP_IDIV16:
    case OP_IDIV32:
        return negative ? NULL : ir_binary(builder, ir_sized(a, OP_SAR16, OP_SAR32), a, count);
    case OP_IMOD16:
    case OP_IMOD32: return negative ? NULL : ir_binary(builder, and, a, mask);
    default: return NULL;
    }
}

static Value *fold_with_constant(Builder *builder, Opcode opcode, Value *a, Value *b) {
    uint32_t k = b->bits, ones = a->width == WIDTH_16 ? UINT16_MAX : UINT32_MAX;
    switch (opcode) {
    case OP_ADD16:
    case OP_ADD32: return fold_add(builder, opcode, a, k);
    case OP_SUB16:
    case OP_SUB32:
        return ir_binary(builder, ir_sized(a, OP_ADD16, OP_ADD32), a, ir_like(builder, a, -k));
    case OP_AND16:
    case OP_AND32: return k == 0 ? b : k == ones ? a : NULL;
    case OP_OR16:
    case OP_OR32: return k == 0 ? a : k == ones ? b : NULL;
    case OP_XOR16:
    case OP_XOR32:
    case OP_SLL16:
    case OP_SLL32:
    case OP_SLR16:
    case OP_SLR32:
    case OP_SAR16:
    case OP_SAR32: return k == 0 ? a : NULL;
    case OP_IMUL16:
    case OP_IMUL32:
        if (k == 0) return b;
        break;
    default: break;
    }
    return k && !(k & (k - 1)) ? fold_power(builder, opcode, a, __builtin_ctz(k)) : NULL;
}

// An operation on constants and on a choice between constants is a choice between its results.
static Value *fold_choice(Builder *builder, Opcode opcode, Value *choice, Value *b, Value *c) {
    if (choice->op != OP_SELECT16 && choice->op != OP_SELECT32) return NULL;
    Value *yes = fold_constants(builder->module, opcode, (Value *[]){ir_arg(choice, 0), b, c});
    Value *no = fold_constants(builder->module, opcode, (Value *[]){ir_arg(choice, 1), b, c});
    if (!yes || !no) return NULL;
    if (yes == no) return yes;
    if (yes->width == WIDTH_PREDICATE) return yes->bits ? ir_arg(choice, 2) : NULL;
    return ir_select(builder, ir_arg(choice, 2), yes, no);
}

static Value *fold_half(Value *pair, bool high) {
    if (pair->op == OP_MERGE32) return ir_arg(pair, !high);
    bool widened = pair->op == OP_SXTD16 || pair->op == OP_ZXTD16;
    return widened && !high ? ir_arg(pair, 0) : NULL;
}

Value *ir_fold(Builder *builder, Opcode opcode, Value *a, Value *b, Value *c) {
    Value *folded = fold_constants(builder->module, opcode, (Value *[]){a, b, c});
    if (!folded) folded = fold_choice(builder, opcode, a, b, c);
    if (folded) return folded;
    switch (opcode) {
    case OP_SELECT16:
    case OP_SELECT32: return a == b || ir_equals(c, 1) ? a : ir_equals(c, 0) ? b : NULL;
    case OP_LOW32: return fold_half(a, false);
    case OP_HIGH32: return fold_half(a, true);
    case OP_SUB16:
    case OP_SUB32:
        if (a == b) return ir_like(builder, a, 0);
        break;
    default: break;
    }
    if (!b || c) return NULL;
    if (ir_is_constant(b)) return fold_with_constant(builder, opcode, a, b);
    return ir_is_constant(a) && opcode_commutes(opcode) ? ir_binary(builder, opcode, b, a) : NULL;
}

Value *ir_strip_offset(Value *value, int *offset) {
    value = ir_resolve(value);
    while (ir_adds_constant(value)) {
        *offset = (int16_t)(*offset + ir_arg(value, 1)->bits);
        value = ir_arg(value, 0);
    }
    if (!ir_is_constant(value)) return value;
    *offset = (int16_t)(*offset + value->bits);
    return NULL;
}

Value *ir_fold_index(Module *module, Memory *memory, Value *index) {
    if (index) index = ir_strip_offset(index, &memory->offset);
    return index ? index : ir_constant(module, WIDTH_16, 0);
}
