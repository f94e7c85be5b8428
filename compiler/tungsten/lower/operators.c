// Lowers arithmetic and comparisons.
#include "compiler/tungsten/front/opcodes.h"
#include "compiler/tungsten/lower/lowering.h"

Value *lower_arithmetic(Builder *builder, const Expr *expr, Value *const operands[3]) {
    if (expr->operation.op == OPERATOR_NOT && expr->type == SCALAR_U1)
        return ir_binary(builder, OP_XOR16, operands[0], ir_word(builder, 1));
    Opcode opcode = operator_opcode(expr);
    if (opcode == OP_NOP) return operands[0];
    return ir_compute(builder, opcode, operands[0], operands[1], operands[2]);
}

Condition lower_comparison(Builder *builder, Operator op, ScalarType type, Value *a, Value *b) {
    switch (op) {
    case OPERATOR_NOT_EQUAL: return opposite(lower_comparison(builder, OPERATOR_EQUAL, type, a, b));
    case OPERATOR_GREATER: return lower_comparison(builder, OPERATOR_LESS, type, b, a);
    case OPERATOR_GREATER_EQUAL: return lower_comparison(builder, OPERATOR_LESS_EQUAL, type, b, a);
    default: return (Condition){ir_binary(builder, typed_opcode(op, type), a, b), false};
    }
}
