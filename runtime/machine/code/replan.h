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
    const Uop *uop;
    uint16_t variant;
    bool made;
    bool patches; // else it has no sweep, and serves only the descriptors that it was made from
    uint8_t mover_count;
    uint16_t rates[2]; // without a clash of banks, and with one
    Access accesses[OPERAND_COUNT];
    Plan plan;
    Sweep sweep;
    Mover movers[OPERAND_COUNT];
} KeptPlan;

// They are a cache, with a set for each instruction, and a way for each of its commonest variants.
enum { KEPT_SETS = 256, KEPT_WAYS = 4, KEPT_PLANS = KEPT_SETS * KEPT_WAYS };

static inline KeptPlan *kept_plan_for(KeptPlan *plans, const Uop *uop, uint16_t variant) {
    KeptPlan *kept = plans + uop->immediate;
    for (int way = 1; way < KEPT_WAYS && kept->uop == uop && kept->variant != variant; way++)
        kept += KEPT_SETS;
    if (G_UNLIKELY(kept->uop != uop || kept->variant != variant))
        kept->uop = uop, kept->variant = variant, kept->made = kept->patches = false;
    return kept;
}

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
static inline bool kept_sweep_runs(const KeptPlan *kept) {
    return kept->patches && kept->sweep.runs;
}

// The descriptor that has run out and leaves a stepped loop, or NULL.
Dsr *exhausted_descriptor(const KeptPlan *kept, Dsr *dsrs);

// Moves on the descriptors that keep their place.
void advance_descriptors(const KeptPlan *kept, Dsr *dsrs);
