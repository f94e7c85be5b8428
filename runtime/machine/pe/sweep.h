// A sweep is a plan within memory that is one call of a kernel, with no checks left to make.
#pragma once

#include "runtime/machine/pe/plan.h"

typedef enum Origin { ORIGIN_MEMORY, ORIGIN_REGISTERS, ORIGIN_CONSTANTS, ORIGINS } Origin;

typedef struct Sweep {
    Kernel *kernel;
    Shape shape;
    int32_t offsets[OPERAND_COUNT]; // in bytes, from the origins
    uint8_t origins[OPERAND_COUNT];
    uint32_t cycles; // beyond the issue
    uint32_t constants[OPERAND_COUNT];
    uint8_t opcode;
    bool in_blocks; // it gives the same result done a host vector at a time

    // For choosing the kernel again when its operands move
    Kernel *in_order, *wide;
    Range hazards[OPERAND_COUNT];
} Sweep;

bool sweep_make(Sweep *sweep, const Plan *plan, const Program *program);

// Follows a plan whose bases and rate have changed, within the kernel's data.
static inline void sweep_place(Sweep *sweep, const Plan *plan) {
    bool safe = true;
#pragma GCC unroll 4
    for (int position = 0; position < OPERAND_COUNT; position++) {
        if (sweep->origins[position] != ORIGIN_MEMORY) continue;
        sweep->offsets[position] = 2 * plan->walks[position].base;
        safe &=
            !range_holds(sweep->hazards[position], sweep->offsets[0] - sweep->offsets[position]);
    }
    sweep->in_blocks = safe;
    sweep->kernel = safe ? sweep->wide : sweep->in_order;
    sweep->cycles = vector_cycles(plan->rate, plan->count);
}

static inline void sweep_run(const Sweep *sweep, uint16_t *memory, char *file) {
    char *const origins[ORIGINS] = {(char *)memory, file, (char *)sweep->constants};
    const uint8_t *from = sweep->origins;
    const int32_t *offsets = sweep->offsets;
    sweep->kernel(&sweep->shape, origins[from[0]] + offsets[0], origins[from[1]] + offsets[1],
                  origins[from[2]] + offsets[2], origins[from[3]] + offsets[3]);
}
