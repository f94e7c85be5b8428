// The ways of copying the rounds of a simple loop. Each leaves cfg_analyse to be done again, though
// other loops may be copied first.
//
// But for the last, they put the copies in front of the loop's own body. That thus runs last, and
// what follows the loop needs no change.
#pragma once

#include "compiler/tungsten/ir/loops.h"

typedef struct Copier {
    Module *module;
    Routine *routine;
    const Loop *loop;
    Value **copies;  // by value id: what stands for it in the round being made
    Block **twins;   // the same, by block id
    Builder builder; // appends to a block that is left open
} Copier;

// The loop must have more rounds than these.
void peel_rounds(Copier *copier, int rounds);
// Tests once in `factor` rounds, which must divide their number.
void widen_loop(Copier *copier, int factor);
// Adds such a loop in front, which leaves from one to `factor` rounds. That is a power of two.
void precede_loop(Copier *copier, Counter counter, int factor);
// For a loop of one block, counted or not. Every copy keeps its test.
void repeat_body(Copier *copier, int factor);
