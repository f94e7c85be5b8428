// What is written over a host vector of lanes is compiled several times: for each of the host's
// instruction sets, and for a vector of one lane. Each such build is an engine, named ENGINE.
#pragma once

#include "runtime/machine/fabric/stepping.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/state/pe.h"

// Rows of `count` elements. Steps are in lanes: to an operand's next element, and then from past
// the end of one row to the start of the next.
typedef struct Strides {
    uint32_t count, rows;
    int32_t steps[OPERAND_COUNT], row_steps[OPERAND_COUNT];
} Strides;

// A kernel's work: those elements of the lanes in `mask`, which lie in [first, end).
typedef struct Pass {
    _Alignas(CACHE_LINE) uint32_t mask[MOST_LANES];
    uint32_t first, end;
    Strides strides;
    int32_t row_pitches[OPERAND_COUNT]; // from the start of one row to the next
} Pass;

// Bit i of `halves` says that operand i is the high half of its plane.
typedef void LaneKernel(const Pass *pass, WordPair *d, const WordPair *a, const WordPair *b,
                        const WordPair *c, unsigned halves);

// A row of 16-bit elements, taken two at a time. The pass's strides count whole planes.
typedef struct PairRows {
    WordPair *planes[OPERAND_COUNT];
    unsigned halves;  // the sources that start in a high half, and so straddle planes
    uint32_t ends[2]; // the fields that are changed in a row's first plane, and in its last
} PairRows;

// For an instruction whose operands are all 16 bits wide.
typedef void PairKernel(const Pass *pass, const PairRows *rows);

// Carries out a micro-operation that computes, in a gang of this width.
typedef void LaneOperation(const Pass *pass, const Uop *uop, WordPair *file, size_t width);

typedef enum Stop {
    STOP_UOP,      // at one that is the caller's to carry out
    STOP_BLOCKED,  // at an inline transfer, which is to be tried again
    STOP_MET,      // at or past `meet`
    STOP_PAUSED,   // at the horizon; or, if ordered, at the limit
    STOP_NEAR_CAP, // in flow, which cannot stop exactly
} Stop;

// What keeps an inline transfer from being made.
typedef enum Holdup {
    HOLDUP_NONE,
    HOLDUP_DECLINED, // it has to be issued as any other
    HOLDUP_BLOCKED,  // its input is empty, or its output full
    HOLDUP_CROWDED,  // its output has room for only a part, so it waits unless it is indulged
} Holdup;

// Some lanes' task, while it runs. The core keeps the time of the latest lane, and the clocks'
// plane is brought up to date only when that is needed.
typedef struct Run {
    Core core;
    Gang *gang;
    Lanes lanes;
    int slot;
    const Uop *uop;
    const Uop *meet; // where other lanes of the task wait to be run with these
    Pe *lone_pe;     // if it is ordered, and may make inline transfers
    bool ordered;
    bool observed; // the observer has seen the instruction at which it starts
    uint8_t holdup;
    uint32_t uops;    // that have yet to be charged to the ledger
    int64_t latest;   // the latest lane's time, as the plane has it
    int64_t due;      // before that lane's time reaches this, no lane is due for a sample
    uint32_t busy;    // cycles that have yet to be tallied
    uint32_t settled; // what that was when translated code's counts were last added
    bool may_count;   // it is tallied, and needs the stepped code for nothing else
    bool counted;     // translated code has run, and its counts have yet to be added
    Time resumed;     // when the task went on from its last inline transfer
    Pass pass;
} Run;

// What to add to the plane for the time at which the run's micro-operation acts.
static inline int32_t run_offset(const Run *run) {
    return (int32_t)(run->core.threshold - run->core.slack + run->uop->acts - run->latest);
}

// Where a plan's scalars and queues are, for a run of its elements.
typedef struct Elements {
    const Plan *plan;
    WordPair *registers; // the task's file; or a microthread's latches
    uint64_t first;
    uint32_t count;
    Slots in, out;       // each with its planes placed as if it were the gang's own
    uint32_t taken, put; // the first slots of those
} Elements;

// An attempt to move the next `count` elements of a cohort's transfer.
typedef struct Course {
    Gang *gang;
    TransferCohort cohort;
    unsigned books; // these ramps, for the sake of younger transfers
    uint32_t count;

    // What kept some lanes from it
    uint32_t fewer;     // is lowered to what those could have moved
    Inlet *too_shallow; // or NULL
    Lanes refused;      // could reach the cap, or overflow a calendar
} Course;

// Lanes of a course whose channels are all in one state.
typedef struct Batch {
    Lanes lanes;
    Ring in, out;
    Channel *channel; // that it sends to
} Batch;

// Sends `count` copies, one in each cycle from `start`. False if any would be held up.
typedef bool SendCopies(const Course *course, Batch batch, Time start, uint32_t count);

struct Engine {
    // Reads the clocks. The caller has set the gang, lanes, slot, uop, meet, limit and flags.
    void (*begin)(Run *run);
    // In flow, lanes that part from the rest become cohorts of their own.
    Stop (*execute)(Run *run);
    // Writes the clocks.
    void (*flush)(Run *run);

    // Returns those of the lanes that it moves. None of their inputs is empty.
    Lanes (*move)(Course *course, Lanes lanes);

    // Runs all that a gang's lanes in flow can.
    void (*visit)(Gang *gang);

    // Only for one lane
    Stop (*through)(Run *run);                                    // begins, executes and flushes
    uint32_t (*const *apply)(uint32_t a, uint32_t b, uint32_t c); // for each opcode
    SendCopies *send;
    InlineTransferFor *transfer_for;

    // Only for many
    StripStep *step_strip;
};

Simd host_simd(void);
const Engine *engine_for(Simd simd, bool wide);
