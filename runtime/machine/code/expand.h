// One instruction to micro-operations, before they are laid out as threaded code.
#pragma once

#include "runtime/machine/code/program.h"

typedef struct Draft {
    Uop uop;
    uint32_t target; // a jump's, as an index into the code
    bool trails;     // it stores a vector instruction's result, and so acts with the next one
} Draft;

void expand_instruction(Program *program, uint32_t index, GArray *drafts);

// Of a Decoded's `vector`. False if a descriptor can change, or the instruction would fault.
bool plan_in_advance(const Program *program, const Instruction *instruction, Plan *plan);
