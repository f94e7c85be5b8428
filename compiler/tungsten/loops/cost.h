// What the rest of the compiler will make of a nest, by the timing model.
#pragma once

#include "compiler/tungsten/loops/analysis/typical.h"
#include "lib/machine/isa.h"

typedef struct Cost {
    double cycles;
    double ideal; // what its vector instructions alone would take with the best of operands
    int instructions;
    int words;     // of scratch arrays
    int cursors;   // descriptors that are to keep their place from one round of a loop around it to
                   // the next
    bool is_rigid; // it keeps a loop around it from being unrolled
} Cost;

Cost estimate(Tuner *tuner, const Scope *scope, const Stmt *list);

// Whether the loop, with all that is in it, is to be vector instructions.
bool is_vector_nest(Tuner *tuner, const Scope *scope, const Stmt *loop);

// What cost.c and vector_cost.c share

enum { MOST_REMEMBERED = 64 }; // expressions that are computed once if they come again

// The instruction that an operation becomes once the IR's algebra has seen it, or OP_NOP for none,
// and its operands.
Opcode instruction_for(const Expr *expr, const Expr *operands[3]);
// Of evaluating it once, with scalar instructions.
double scalar_cycles(Tuner *tuner, const Expr *expr);
// False if the vectoriser would not take the loop as the outermost of a nest.
bool estimate_vectors(Tuner *tuner, const Scope *scope, const Stmt *loop, double to_beat,
                      Cost *cost);
