// A sweep is a plan within the kernel's data, as one nest of loops that all its operands share.
// Unless it divides, it is one call of a kernel, with no checks left to make.
#pragma once

#include "runtime/machine/code/plan.h"

typedef enum Origin { ORIGIN_CONSTANTS, ORIGIN_MEMORY, ORIGIN_REGISTERS, ORIGINS } Origin;

// A run of sweeps as translated code for a whole gang. It finds the registers that it reads in the
// planes just before the gang's memory, the first nearest.
enum { MARGIN_PLANES = 4 };
typedef struct GangLoop {
    Uop door; // has only the entry
    uint32_t cycles;
    uint8_t held_count, held[MARGIN_PLANES]; // planes of the file
} GangLoop;

typedef struct Sweep {
    Kernel *kernel;
    const GangLoop *gang_loop;      // that starts with it; or NULL
    int32_t offsets[OPERAND_COUNT]; // in bytes, from the origins
    uint8_t origins[OPERAND_COUNT];
    uint32_t cycles; // beyond the issue
    uint32_t constants[OPERAND_COUNT];
    Shape shape;
    uint8_t opcode;
    bool runs;      // sweep_run can do it
    bool in_blocks; // it would give the same result a block at a time

    // What does not depend on its bases or its outermost loop's count
    bool in_step[OPERAND_COUNT];
    uint32_t inner_count;
    Range inner_ranges[OPERAND_COUNT];
    Kernel *in_order, *wide;
} Sweep;

bool sweep_make(Sweep *sweep, const Plan *plan, const Program *program, uint32_t memory_words);

// Follows a plan whose bases, count and rate have changed. False if it is no longer this sweep.
// `rank` is its shape's.
INLINE bool sweep_place(Sweep *sweep, int rank, const Plan *plan, uint32_t memory_words) {
    Shape *shape = &sweep->shape;
    uint32_t outermost = rank - 1, trips = plan->count;
    if (outermost) trips /= sweep->inner_count;
    if (outermost && trips * sweep->inner_count != plan->count) return false;
    shape->counts[outermost] = trips;
    Range written = {0};
    bool in_blocks = true;
#pragma GCC unroll 4
    for (int position = 0; position < OPERAND_COUNT; position++) {
        if (sweep->origins[position] != ORIGIN_MEMORY) continue;
        int64_t first = 2 * (int64_t)plan->walks[position].base;
        Range range = range_repeated(range_from(first, sweep->inner_ranges[position]), trips,
                                     shape->steps[outermost][position]);
        if (range.low < 0 || range.high > 2 * memory_words) return false;
        sweep->offsets[position] = (int32_t)first;
        if (!position)
            written = range;
        else if (blocks_would_differ(written, range, sweep->in_step[position]))
            in_blocks = false;
    }
    sweep->in_blocks = in_blocks;
    sweep->kernel =
        in_blocks && shape->counts[0] >= WIDE_LEAST_COUNT ? sweep->wide : sweep->in_order;
    sweep->cycles = vector_cycles(plan->rate, plan->count);
    return true;
}

// For a lone PE.
static inline void sweep_run(const Sweep *sweep, void *memory, void *file) {
    char *const origins[ORIGINS] = {(char *)sweep->constants, memory, file};
    const uint8_t *from = sweep->origins;
    const int32_t *offsets = sweep->offsets;
    sweep->kernel(&sweep->shape, origins[from[0]] + offsets[0], origins[from[1]] + offsets[1],
                  origins[from[2]] + offsets[2], origins[from[3]] + offsets[3]);
}
