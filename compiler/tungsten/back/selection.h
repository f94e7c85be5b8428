// What the two halves of instruction selection share.
#pragma once

#include "compiler/tungsten/back/assembly.h"

// A value's virtual register is its id.
typedef struct Selection {
    Assembly *assembly;
    AsmRoutine *routine;
    AsmBlock *block;
    const Site *site;
    const Value *predicates[PREDICATE_COUNT]; // what each register holds
    int next_predicate;
    const Value *accumulator; // what A0 holds
    GSList **described;       // by value id: the descriptors with a field that it sets early
} Selection;

// select.c
AsmOperand operand_of(const Value *value);
AsmOperand memory_operand(Memory memory, const Value *index);
// The address `memory + index` as a value.
AsmOperand address_operand(Selection *selection, Memory memory, const Value *index);
AsmInstruction *select_add(Selection *selection, Opcode opcode, AsmOperand d, AsmOperand a);
#define NO_OPERAND ((AsmOperand){0})

// select_vector.c
void find_early_fields(Selection *selection);
void set_early_fields(Selection *selection, const Value *value);
void select_through_descriptor(Selection *selection, const Value *value);
