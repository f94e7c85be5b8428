// How far an innermost loop is unrolled, if memory allows. Sizes are in instructions, and 0 rounds
// stands for a number that is known only at run time.
#pragma once

#include "lib/machine/timing.h"

#include <glib.h>

enum {
    BOOKKEEPING = 3,    // a round's step, test and branch
    SHORT_VECTOR = 128, // the most elements beside which those still count
};

// The cycles of that bookkeeping. back/layout.c closes a loop in the cheaper of two ways.
static inline int bookkeeping_cycles(void) {
    return BOOKKEEPING - 1 + opcode_info[OP_JNC].cycles +
           MIN(TAKEN_BRANCH_CYCLES, opcode_info[OP_JMP].cycles);
}

bool unrolls_completely(int size, int rounds);
int unrolled_copies(int size, int rounds); // that share one test
