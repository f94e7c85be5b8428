// Plans for instructions whose descriptors change at run time. Mostly only their places and lengths
// do, so a shard keeps each such instruction's last plan, and mends it.
#pragma once

#include "runtime/machine/pe/core.h"
#include "runtime/machine/pe/sweep.h"

// An operand that may differ from one issue to the next.
typedef struct Mover {
    uint8_t position;
    int8_t place; // of its descriptor register in the tile, or NO_PLACE
    bool waves, saves, exits_loop;
    bool counts;     // its length is the instruction's
    Dsr dsr;         // when it was planned
    uint64_t period; // after which its position wraps
    Walk whole;      // before it was settled
} Mover;

struct KeptPlan {
    const Uop *uop; // NULL if the plan cannot be mended
    uint8_t mover_count;

    uint16_t rates[2]; // without a clash of banks, and with one
    Access accesses[OPERAND_COUNT];
    Plan plan;
    Sweep sweep;
    Mover movers[OPERAND_COUNT];
};

enum { KEPT_PLANS = 256 };

// Valid until the shard's next call. NULL after a fault.
const KeptPlan *plan_at_issue(const Act *act, const Uop *uop);

// Moves on the descriptors that keep their place. Returns false, and moves none, if one has run
// out and leaves a stepped loop.
bool advance_descriptors(const KeptPlan *kept, Tile *tile);

// The short cut for such an instruction within memory, or one that can be transferred whole.
Action issue_moving_sweep;
