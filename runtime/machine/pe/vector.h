// Vector instructions that need more than one call of a kernel.
#pragma once

#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/thread.h"

// Some of a plan's elements. Its queue operands are these arrays.
typedef struct Elements {
    const Plan *plan;
    uint32_t *scalars;
    uint64_t first;
    uint32_t count;
    Word *received, *sent;
} Elements;

// False after a fault.
bool elements_run(const Act *act, const Elements *elements);

static inline void scalars_latch(const Plan *plan, const char *file,
                                 uint32_t scalars[OPERAND_COUNT]) {
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        scalars[position] = walk->kind == WALK_REGISTER ? words_get(file + walk->base, walk->words)
                                                        : (uint32_t)walk->base;
    }
}

static inline void scalars_write_back(const Plan *plan, char *file,
                                      const uint32_t scalars[OPERAND_COUNT]) {
    const Walk *walk = &plan->walks[0];
    if (walk->kind == WALK_REGISTER) words_set(file + walk->base, walk->words, scalars[0]);
}
