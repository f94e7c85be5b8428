#include "assembler/assembly.h"

ScalarType constant_type(Opcode opcode, int position) {
    const OpcodeInfo *info = &opcode_info[opcode];
    // fmov32, fnegs and their kin work on bits, but their constants are written as floats.
    bool of_floats = info->computes && info->mnemonic[0] == 'f';
    switch (info->classes[position]) {
    case CLASS_F16: return SCALAR_HP;
    case CLASS_F32: return SCALAR_SP;
    case CLASS_F19: return SCALAR_EP;
    case CLASS_U16: return of_floats ? SCALAR_HP : SCALAR_U16;
    case CLASS_U32: return of_floats ? SCALAR_SP : SCALAR_U32;
    case CLASS_S16: return SCALAR_S16;
    default: return SCALAR_S32;
    }
}

static Operand memory_operand(Assembly *assembly, const Node *node) {
    Value value = evaluate(assembly, node->children);
    if (value.kind != VALUE_REGISTER)
        return (Operand){OPERAND_MEMORY, 0,
                         value_between(assembly, value, node->children->span, 0, UINT16_MAX)};
    Operand base = value.operand;
    uint16_t offset = value_between(assembly, integer_value(value.integer), node->children->span,
                                    -UINT16_MAX, UINT16_MAX);
    if (base.kind == OPERAND_REGISTER) return (Operand){OPERAND_INDEXED, base.number, offset};
    if (base.kind == OPERAND_SP) return (Operand){OPERAND_STACK, 0, offset};
    if (base.kind == OPERAND_DSR && !offset) return (Operand){OPERAND_VECTOR, base.number, 0};
    diag_error(assembly->diagnostics, node->span,
               "expected [address], [Rn+offset], [SP+offset] or [Txx]");
    return (Operand){0};
}

Operand evaluate_operand(Assembly *assembly, const Node *node, ScalarType type) {
    if (node->kind == NODE_MEMORY) return memory_operand(assembly, node);
    Value value = evaluate(assembly, node);
    if (value.kind == VALUE_INVALID) return (Operand){0};
    if (value.kind != VALUE_REGISTER)
        return (Operand){OPERAND_IMMEDIATE, 0, value_bits(assembly, value, node->span, type)};
    if (value.integer)
        diag_error(assembly->diagnostics, node->span, "a register takes an offset only inside [ ]");
    return value.operand;
}
