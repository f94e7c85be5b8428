// Turns nests of loops into vector instructions.
#pragma once

#include "compiler/tungsten/ir/ir.h"

enum {
    MAX_STEPS = 256,  // instructions that one nest becomes
    FEW_ELEMENTS = 4, // a loop of no more is mostly better unrolled
    // Descriptors that keep their place. Each holds a register for good, as an iterator does.
    MOST_CURSORS = DSR_COUNT / 2,
};

// Needs simplified code whose counted loops are still as lowering made them, and find_sharing.
void vectorise_loops(Module *module);

// Lets descriptors keep their place from one round of a loop to the next.
void advance_vectors(Module *module);
