// Adds instructions to a routine, and folds them as it goes.
#pragma once

#include "compiler/tungsten/ir/ir.h"

typedef struct Builder {
    Module *module;
    Routine *routine;
    Block *block;
    Value *before; // NULL to append
    Site *site;
} Builder;

static inline Builder ir_before(Module *module, Routine *routine, Value *value) {
    return (Builder){module, routine, value->block, value, value->site};
}

// Adds an instruction as it is, with the arguments that are not NULL.
Value *ir_emit(Builder *builder, int op, Width width, Value *a, Value *b, Value *c);
// The same, for one with no arguments and no result.
static inline Value *ir_emit_bare(Builder *builder, int op) {
    return ir_emit(builder, op, WIDTH_NONE, NULL, NULL, NULL);
}
// Gives the result of a computing instruction, which is added only if it does not fold.
Value *ir_compute(Builder *builder, Opcode opcode, Value *a, Value *b, Value *c);
static inline Value *ir_binary(Builder *builder, Opcode opcode, Value *a, Value *b) {
    return ir_compute(builder, opcode, a, b, NULL);
}
static inline Value *ir_unary(Builder *builder, Opcode opcode, Value *a) {
    return ir_compute(builder, opcode, a, NULL, NULL);
}
static inline Value *ir_select(Builder *builder, Value *predicate, Value *yes, Value *no) {
    return ir_compute(builder, ir_sized(yes, OP_SELECT16, OP_SELECT32), yes, no, predicate);
}
static inline Value *ir_choose(Builder *builder, Condition condition, Value *yes, Value *no) {
    return condition.negated ? ir_select(builder, condition.predicate, no, yes)
                             : ir_select(builder, condition.predicate, yes, no);
}
// A constant as wide as `like`.
static inline Value *ir_like(Builder *builder, const Value *like, uint32_t bits) {
    return ir_constant(builder->module, like->width, bits);
}
static inline Value *ir_word(Builder *builder, int word) {
    return ir_constant(builder->module, WIDTH_16, word);
}
// The index may be NULL.
Value *ir_load(Builder *builder, Width width, Memory memory, Value *index);
Value *ir_store(Builder *builder, Memory memory, Value *index, Value *value);
// A vector instruction of one element, with its operands to fill in.
Value *ir_vector(Builder *builder, Opcode opcode);
// A phi that opens the block, with its arguments to fill in.
Value *ir_phi(Builder *builder, Block *block, Width width);
// These end the builder's block. The targets' phis are the caller's to extend.
void ir_jump(Builder *builder, Block *target);
Value *ir_branch(Builder *builder, Value *predicate, bool negated, Block *yes, Block *no);
