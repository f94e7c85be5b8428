// A plan is a vector instruction with its descriptors read: what is walked, how far and how fast.
// Most are made once for each kernel; the rest, each time that the instruction issues.
#pragma once

#include "lib/base/headroom.h"
#include "lib/formats/object.h"
#include "lib/machine/timing.h"
#include "runtime/machine/code/shape.h"
#include "runtime/machine/code/uop.h"

typedef struct Program Program;

// What a descriptor register holds. The fields that no instruction changes stay in the Descriptor.
typedef struct Dsr {
    uint16_t descriptor; // 1 + its index in the object; 0 when empty
    uint16_t extents[MAX_RANK - 1];
    int16_t strides[MAX_RANK];
    uint16_t base, length;
    uint32_t position;
} Dsr;
enum { DSR_PLANES = sizeof(Dsr) / 4 };

static inline bool dsr_same_loops(const Dsr *a, const Dsr *b) {
    return memcmp(a, b, offsetof(Dsr, base)) == 0;
}

// From its base to its next element, in elements.
static inline int64_t dsr_offset(const Dsr *dsr, int rank) {
    uint32_t rest = dsr->position;
    int64_t offset = 0;
    int loop = 0;
    for (; loop < rank - 1; loop++) {
        const uint32_t extent = MAX(dsr->extents[loop], 1);
        offset += (int64_t)(rest % extent) * dsr->strides[loop];
        rest /= extent;
    }
    return offset + (int64_t)rest * dsr->strides[loop];
}

Dsr dsr_from(const Object *object, uint32_t index);

typedef enum WalkKind { WALK_NONE, WALK_CONSTANT, WALK_REGISTER, WALK_MEMORY, WALK_QUEUE } WalkKind;

typedef struct Walk {
    uint8_t kind, words, rank;
    uint8_t scalar; // its place among the latched scalars: 0 if it is also the destination
    int32_t base;   // the constant, the register's offset, or the first address
    uint32_t start; // the position of the first element
    uint16_t extents[MAX_RANK - 1];
    int32_t strides[MAX_RANK]; // in words; a queue's is its width
} Walk;

// The address of an element, and what is left of the two innermost loops, counting its own trips.
typedef struct Stretch {
    int64_t address;
    uint32_t count, rows;
} Stretch;

static inline Stretch walk_stretch(const Walk *walk, uint64_t element) {
    uint64_t rest = walk->start + element;
    Stretch stretch = {walk->base, UINT32_MAX, UINT32_MAX};
    for (int loop = 0; loop < walk->rank - 1; loop++) {
        uint32_t extent = walk->extents[loop];
        uint64_t outer = rest <= UINT32_MAX ? (uint32_t)rest / extent : rest / extent;
        uint32_t index = rest - outer * extent;
        rest = outer;
        stretch.address += (int64_t)index * walk->strides[loop];
        if (loop < 2) *(loop ? &stretch.rows : &stretch.count) = extent - index;
    }
    stretch.address += (int64_t)(rest & UINT32_MAX) * walk->strides[walk->rank - 1];
    return stretch;
}

// Adds to `address` what the first `start` elements move it by. Returns the fewest loops that,
// begun afresh there, give the next `count`; or 0 if there are none such.
static inline int walk_settle(const Walk *walk, uint32_t start, uint64_t count, int64_t *address) {
    int rank = 0, outermost = walk->rank - 1;
    uint64_t whole = 1; // the elements of the loops inside, or 0 if those have been begun
    for (int loop = 0; loop < outermost; loop++) {
        uint32_t extent = walk->extents[loop], index = start % extent;
        start /= extent;
        *address += (int64_t)index * walk->strides[loop];
        if (!rank && count <= whole * (extent - index)) rank = loop + 1;
        whole = index ? 0 : whole * extent;
    }
    *address += (int64_t)start * walk->strides[outermost];
    return rank || !whole ? rank : walk->rank;
}

// The addresses that a walk may reach in `count` elements.
Range walk_range(const Walk *walk, uint64_t count);

// An address that is far out of memory stays so.
static inline int32_t clamp_address(int64_t address) {
    return (int32_t)CLAMP(address, INT32_MIN / 2, INT32_MAX / 2);
}

static inline bool opcode_moves(Opcode opcode) { return opcode >= OP_IMOV16 && opcode <= OP_ST32; }

// The instruction that the host does fastest of those with this one's effect, given that its last
// source is a constant, which may have to change too.
Opcode simpler_with_constant(Opcode opcode, uint32_t *constant);

enum { NO_QUEUE = -1, NO_SLOT = -1 };
#define ENDLESS_COUNT UINT64_MAX

typedef enum WaveletKind { WAVELET_DATA, WAVELET_FLIP, WAVELET_CONTROL } WaveletKind;

enum { RAMP_DOWN, RAMP_UP, RAMPS };

typedef struct Plan {
    uint64_t count;
    uint8_t opcode;
    int8_t input, output; // queue numbers, or NO_QUEUE
    int8_t slot;          // the microthread's, or NO_SLOT
    uint8_t kind;         // of the wavelets that it sends
    uint8_t ramps;        // a set of those that it uses
    bool in_rows;         // each operand in memory is one row
    bool copies;          // it only moves: between queues, scalars and one row of memory
    bool plain;      // it cannot fault, keeps within memory, and its registers are alike or apart
    bool scalar;     // it only moves, between the fabric and a register or constant
    bool routes;     // it may reach a routing register
    bool flat;       // as declared, each operand is a single loop, and none waves
    uint8_t counter; // the operand position whose length gave the count
    uint8_t saving;  // the operand positions whose descriptors keep their place, each register once
    uint16_t rate;   // see vector_rate
    uint16_t end;    // if plain, no word from this address on is reached
    Walk walks[OPERAND_COUNT];
    uint32_t holders; // 0 for a program's own
} Plan;

// A plan that lasts until it is let go. It is a copy, unless `plan` is such a one or a program's
// own.
static inline const Plan *plan_retain(const Plan *plan, bool copy) {
    if (copy) headroom_require(sizeof *plan);
    Plan *held = copy ? g_memdup2(plan, sizeof *plan) : (Plan *)plan;
    if (copy || held->holders) held->holders = copy ? 1 : held->holders + 1;
    return held;
}

static inline void plan_let_go(const Plan *plan) {
    if (plan->holders && !--((Plan *)plan)->holders) g_free((Plan *)plan);
}

static inline bool plan_equal(const Plan *a, const Plan *b) {
    return a == b || (a->holders && b->holders && memcmp(a, b, offsetof(Plan, holders)) == 0);
}

// Whether every operand of two words starts at an even address, and so lies in one plane.
static inline bool plan_is_aligned(const Plan *plan) {
    bool aligned = true;
    for (const Walk *walk = plan->walks; walk < plan->walks + OPERAND_COUNT; walk++)
        aligned &= walk->kind != WALK_MEMORY || walk->base % walk->words == 0;
    return aligned;
}

static inline bool is_fabric_queue(int queue) { return (unsigned)queue < FABRIC_QUEUES; }

static inline bool plan_suits_lanes(const Plan *plan) {
    return plan->plain && plan->input < FABRIC_QUEUES && plan->output < FABRIC_QUEUES &&
           plan_is_aligned(plan);
}

// Whether a transfer's times are sure to follow from its channels and older transfers alone.
static inline bool plan_flows(const Plan *plan) {
    return plan_suits_lanes(plan) &&
           (plan->slot == NO_SLOT || (opcode_moves(plan->opcode) && plan->count != ENDLESS_COUNT));
}

// Whether a lone PE's task could make it on the spot: see pe/inline_transfers.c.
enum { MOST_INLINED = 16 };
static inline bool plan_inlines(const Plan *plan) {
    return plan->slot == NO_SLOT && plan->count <= MOST_INLINED && plan->in_rows && plan->plain &&
           plan->ramps && plan->input < FABRIC_QUEUES && plan->output < FABRIC_QUEUES;
}

// It never finishes, and touches nothing but its queues.
static inline bool plan_only_relays(const Plan *plan) {
    return plan->count == ENDLESS_COUNT && opcode_moves(plan->opcode) && plan->input != NO_QUEUE &&
           plan->output != NO_QUEUE;
}

static inline bool plan_only_sends(const Plan *plan) {
    return plan->plain && opcode_moves(plan->opcode) && plan->input == NO_QUEUE &&
           is_fabric_queue(plan->output);
}

// The cycles for each element of a transfer.
static inline uint32_t plan_period(const Plan *plan) {
    return (plan->rate + RATE_UNIT - 1) / RATE_UNIT;
}

// Whether it could be a sink: see state/strip.h.
enum { LONG_RECEIVE = 24 };
static inline bool plan_may_sink(const Plan *plan) {
    return plan->plain && plan->output == NO_QUEUE && is_fabric_queue(plan->input) &&
           plan_period(plan) == 1;
}

static inline bool plan_transfers(const Plan *plan) {
    return plan->input != NO_QUEUE || plan->output != NO_QUEUE;
}

// Starts to plan `instruction`, whose scalars are registers or immediates, with dsrs[i] for each
// vector operand i. Returns why it cannot run, or NULL.
const char *plan_start(Plan *plan, const Program *program, const Instruction *instruction,
                       const Dsr dsrs[OPERAND_COUNT], uint16_t wave);

// Derives the rest of a plan from its opcode, count, queues and walks.
void plan_complete(Plan *plan);

// How it reaches its operands; and its rate without a clash of banks between them, and with one.
void plan_accesses(const Plan *plan, Access accesses[OPERAND_COUNT]);
void plan_rates(const Plan *plan, uint16_t rates[2]);
