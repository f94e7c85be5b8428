// Chooses the instruction for each operator and type.
#include "compiler/tungsten/lower/lowering.h"

// The columns of the tables below.
typedef enum Family { XP, U16, S32, U32, HP, EP, SP, FAMILY_COUNT } Family;

static Family family_of(ScalarType type) {
    static const Family families[SCALAR_TYPE_COUNT] = {
        [SCALAR_XP] = XP,   [SCALAR_S16] = XP,  [SCALAR_U16] = U16, [SCALAR_U1] = U16,
        [SCALAR_S32] = S32, [SCALAR_U32] = U32, [SCALAR_WV] = U32,  [SCALAR_HP] = HP,
        [SCALAR_EP] = EP,   [SCALAR_SP] = SP,
    };
    return families[type];
}

#define INTEGERS(op) OP_##op##16, OP_##op##16, OP_##op##32, OP_##op##32
#define FLOATS(op) OP_##op##H, OP_##op##E, OP_##op##S
#define ORDERED(op) OP_##op##16, OP_##op##U16, OP_##op##32, OP_##op##U32

static const uint8_t opcodes[][FAMILY_COUNT] = {
#define OPERATOR(id, spelling, arity, traits, ...) {__VA_ARGS__},
#include "compiler/tungsten/front/operators.def"
};

// From a row to a column. Where there is no entry, the bits stay as they are.
static const uint8_t conversions[FAMILY_COUNT][FAMILY_COUNT] = {
    [XP] = {[S32] = OP_SXTD16, [U32] = OP_SXTD16, [HP] = OP_XP162FH, [SP] = OP_XP162FS},
    [U16] = {[S32] = OP_ZXTD16, [U32] = OP_ZXTD16, [SP] = OP_U162FS},
    [S32] = {[XP] = OP_LOW32, [U16] = OP_LOW32, [SP] = OP_XP322FS},
    [U32] = {[XP] = OP_LOW32, [U16] = OP_LOW32, [SP] = OP_U322FS},
    [HP] = {[XP] = OP_FH2XP16, [SP] = OP_FH2S},
    [SP] = {OP_FS2XP16, OP_FS2U16, OP_FS2XP32, OP_FS2U32, OP_FS2H, OP_FS2E},
};

Opcode operator_opcode(const Expr *expr) {
    Operator op = expr->operation.op;
    Family from = family_of(expr->operation.operands[0]->type), to = family_of(expr->type);
    if (op == OPERATOR_SELECT) return width_of(expr->type) == WIDTH_16 ? OP_SELECT16 : OP_SELECT32;
    if (operator_compares(op)) return opcodes[OPERATOR_LESS][from];
    if (op == OPERATOR_BITCAST || (op == OPERATOR_CONVERT && !conversions[from][to])) return OP_NOP;
    return op == OPERATOR_CONVERT ? conversions[from][to] : opcodes[op][to];
}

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
    default: return (Condition){ir_binary(builder, opcodes[op][family_of(type)], a, b), false};
    }
}
