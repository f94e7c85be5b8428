// Plans for instructions whose descriptors change at run time. Mostly they only move, so a shard
// keeps each such instruction's last plan, and mends it.
#pragma once

#include "runtime/machine/pe/sweep.h"
#include "runtime/machine/pe/thread.h"

// An operand that may differ from one issue to the next.
typedef struct Mover {
    uint8_t position;
    int8_t place; // of its descriptor register in the tile, or NO_PLACE
    bool waves, saves, exits_loop;
    int32_t skipped; // from its walk's base to its first element
    uint64_t period; // after which its position wraps
    Range bases;     // from which it stays within the kernel's data
    Access *access;
    Dsr dsr;    // when it was planned
    Walk whole; // from address 0
} Mover;

struct KeptPlan {
    const Instruction *instruction; // NULL if the plan cannot be mended
    uint8_t mover_count;
    bool sweeps;
    uint16_t rates[2]; // without a clash of banks, and with one
    Access accesses[OPERAND_COUNT];
    Plan plan;
    Mover movers[OPERAND_COUNT];
    Sweep sweep;
};

// Valid until the shard's next call. NULL after a fault.
const KeptPlan *plan_at_issue(const Act *act);

// Moves on the descriptors that keep their place. Returns false, and moves none, if one has run
// out and leaves a stepped loop.
static inline bool advance_descriptors(const KeptPlan *kept, Tile *tile) {
    const Mover *end = kept->movers + kept->mover_count;
    for (const Mover *mover = kept->movers; mover < end; mover++) {
        if (!mover->saves || !mover->exits_loop) continue;
        Dsr *dsr = &tile_dsrs(tile)[mover->place];
        if (dsr->position < dsr->length) continue;
        dsr->position = 0;
        return false;
    }
    for (const Mover *mover = kept->movers; mover < end; mover++) {
        if (!mover->saves) continue;
        Dsr *dsr = &tile_dsrs(tile)[mover->place];
        dsr->position += kept->plan.count;
        if (dsr->position >= mover->period) dsr->position %= mover->period;
    }
    return true;
}
