#include "compiler/tungsten/front/opcodes.h"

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

Opcode typed_opcode(Operator op, ScalarType type) { return opcodes[op][family_of(type)]; }

Opcode operator_opcode(const Expr *expr) {
    Operator op = expr->operation.op;
    Family from = family_of(expr->operation.operands[0]->type), to = family_of(expr->type);
    if (op == OPERATOR_SELECT)
        return scalar_info[expr->type].words == 1 ? OP_SELECT16 : OP_SELECT32;
    if (operator_compares(op)) return opcodes[OPERATOR_LESS][from];
    if (op == OPERATOR_BITCAST || (op == OPERATOR_CONVERT && !conversions[from][to])) return OP_NOP;
    return op == OPERATOR_CONVERT ? conversions[from][to] : opcodes[op][to];
}

static bool comparison_holds(Operator op, bool less, bool equal) {
    if (op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL) return equal == (op == OPERATOR_EQUAL);
    if (equal) return op == OPERATOR_LESS_EQUAL || op == OPERATOR_GREATER_EQUAL;
    return less == (op == OPERATOR_LESS || op == OPERATOR_LESS_EQUAL);
}

bool evaluate_operation(const Expr *expr, const uint32_t sources[3], uint32_t *result) {
    Operator op = expr->operation.op;
    if (scalar_info[expr->type].is_float || scalar_info[expr->operation.operands[0]->type].is_float)
        return false;
    Opcode opcode = operator_opcode(expr);
    if (op == OPERATOR_SELECT)
        *result = sources[0] ? sources[1] : sources[2];
    else if (op == OPERATOR_NOT && expr->type == SCALAR_U1)
        *result = !sources[0];
    else if (opcode == OP_NOP)
        *result = sources[0];
    else if (!isa_evaluate(opcode, sources, result))
        return false;
    if (operator_compares(op)) *result = comparison_holds(op, *result, sources[0] == sources[1]);
    return true;
}
