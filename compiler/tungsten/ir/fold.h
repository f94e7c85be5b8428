// Constant folding and the algebra that needs only one instruction and its arguments.
#pragma once

#include "compiler/tungsten/ir/build.h"

// Whether both apply one operation to the same values.
bool ir_same_computation(const Value *first, const Value *second);
// Whether its result may depend on the rounding mode.
bool opcode_rounds(Opcode opcode);

// isa_evaluate, but false also where the result hangs on a rounding mode that is not known.
bool ir_evaluate(const Module *module, Opcode opcode, const uint32_t sources[3], uint32_t *result);

// Something simpler that equals the instruction, built at `builder` if need be; or NULL.
Value *ir_fold(Builder *builder, Opcode opcode, Value *a, Value *b, Value *c);

// Splits a 16-bit value into what it returns plus a constant, which is added to `*offset`.
// Returns NULL for a constant.
Value *ir_strip_offset(Value *value, int *offset);

// Moves the constant part of an index into the offset of its memory; returns the rest.
Value *ir_fold_index(Module *module, Memory *memory, Value *index);
