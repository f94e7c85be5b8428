// One instruction to micro-operations, before they are laid out as threaded code.
#pragma once

#include "runtime/machine/pe/program.h"

typedef struct Draft {
    Uop uop;

    uint8_t short_cut; // the kind that stands for a UOP_VECTOR in the fast code
    uint32_t target;   // a jump's, as an index into the code
} Draft;

// Appends the instruction's Drafts. Returns the cycles that it always takes beyond its issue.
int expand_instruction(Program *program, uint32_t index, GArray *drafts);
