// Vector instructions that need more than one call of a kernel.
#pragma once

#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/thread.h"

static inline void sweep_run(const Sweep *sweep, uint16_t *memory, char *file) {
    char *const origins[ORIGINS] = {(char *)memory, file, (char *)sweep->constants};
    const uint8_t *from = sweep->origins;
    const int32_t *offsets = sweep->offsets;
    sweep->kernel(&sweep->shape, origins[from[0]] + offsets[0], origins[from[1]] + offsets[1],
                  origins[from[2]] + offsets[2], origins[from[3]] + offsets[3]);
}

// Some of a plan's elements. Its queue operands are these slots, which do not wrap.
typedef struct Elements {
    const Plan *plan;
    uint32_t *scalars;
    uint64_t first;
    uint32_t count;
    Slot *received, *sent;
} Elements;

// False after a fault.
bool elements_run(const Act *act, Elements elements);

void scalars_latch(const Plan *plan, const char *file, uint32_t scalars[OPERAND_COUNT]);
void scalars_write_back(const Plan *plan, char *file, const uint32_t scalars[OPERAND_COUNT]);
