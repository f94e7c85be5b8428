#include "assembler/assembly.h"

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

Operand evaluate_operand(Assembly *assembly, const Node *node, ScalarType constant_type) {
    if (node->kind == NODE_MEMORY) return memory_operand(assembly, node);
    Value value = evaluate(assembly, node);
    if (value.kind == VALUE_INVALID) return (Operand){0};
    if (value.kind != VALUE_REGISTER)
        return (Operand){OPERAND_IMMEDIATE, 0,
                         value_bits(assembly, value, node->span, constant_type)};
    if (value.integer)
        diag_error(assembly->diagnostics, node->span, "a register takes an offset only inside [ ]");
    return value.operand;
}
