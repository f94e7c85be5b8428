// The instruction for each operator and type, and so what an operation gives at run time.
#pragma once

#include "compiler/tungsten/front/program.h"
#include "lib/machine/isa.h"

// As operators.def lists it.
Opcode typed_opcode(Operator op, ScalarType type);

// The instruction for an operation; OP_NOP if it keeps the bits as they are. A comparison may need
// its operands turned or its result negated.
Opcode operator_opcode(const Expr *expr);

// What an operation gives for these operands. False if it would fault, and for floats, whose
// results may depend on the rounding mode.
bool evaluate_operation(const Expr *expr, const uint32_t sources[3], uint32_t *result);
