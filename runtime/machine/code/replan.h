// Plans for instructions whose descriptors change at run time. Mostly only their places and lengths
// do, so a shard keeps each such instruction's last plan, and patches it.
#pragma once

#include "runtime/machine/code/program.h"
#include "runtime/machine/code/sweep.h"

// An operand that may differ from one issue to the next.
typedef struct Mover {
    uint8_t position;
    int8_t place; // of its descriptor register in the PE, or NO_PLACE
    bool waves, saves, exits_loop;
    bool counts;     // its length is the instruction's
    Dsr dsr;         // when it was planned
    uint64_t period; // after which its position wraps
    Walk whole;      // before it was settled
} Mover;

typedef struct KeptPlan {
    const Uop *uop; // NULL if the plan cannot be patched
    uint8_t mover_count;

    uint16_t rates[2]; // without a clash of banks, and with one
    Access accesses[OPERAND_COUNT];
    Plan plan;
    Sweep sweep;
    Mover movers[OPERAND_COUNT];
} KeptPlan;

enum { KEPT_PLANS = 256 };

// What a PE holds as it issues an instruction.
typedef struct Issue {
    const Program *program;
    Dsr *dsrs; // by place; only the instruction's own are read
    uint16_t wave;
    uint32_t memory_words;
} Issue;

// Brings the kept plan up to date. Returns why the instruction cannot run, or NULL.
const char *plan_at_issue(KeptPlan *kept, const Issue *issue, const Uop *uop);

// Whether the kept plan's sweep can be run.
static inline bool kept_sweep_runs(const KeptPlan *kept) { return kept->uop && kept->sweep.runs; }

// The descriptor that has run out and leaves a stepped loop, or NULL.
Dsr *exhausted_descriptor(const KeptPlan *kept, Dsr *dsrs);

// Moves on the descriptors that keep their place.
void advance_descriptors(const KeptPlan *kept, Dsr *dsrs);
