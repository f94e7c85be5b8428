// What an engine's files share.
#pragma once

#include "runtime/machine/pe/engine.h"
#include "runtime/machine/state/ledger.h"
#include "runtime/machine/state/planes.h"

// The bits of a plane that hold a word.
static inline uint32_t word_field(uint32_t word) { return word % 2 ? 0xffff0000 : 0xffff; }

static inline bool is_skewed(const Gang *gang) {
    return VECTOR_LANES > 1 && G_UNLIKELY(gang->skewed);
}

INLINE void pass_over(Pass *pass, Lanes lanes) {
    pass->strides.count = pass->strides.rows = 1;
    pass->first = first_lane(lanes) & -VECTOR_LANES;
    if (VECTOR_LANES == 1) return;
    pass->end = MOST_LANES - (__builtin_clzll(lanes) & -VECTOR_LANES);
    *(Plane *)pass->mask = choose(mask_of(lanes), splat(-1), splat(0));
}

// A plane that has a constant in the pass's lanes, for one operand position.
INLINE WordPair *constant_plane(Shard *shard, const Pass *pass, int position, uint32_t value) {
    WordPair *plane = shard->scratch[position];
    store(plane + (VECTOR_LANES == 1 ? pass->first : 0), mask_of(~(Lanes)0), splat(value));
    return plane;
}

// Those that round as the first does, which the host then does too.
static inline Lanes lanes_rounding_alike(const Gang *gang, Lanes lanes) {
    int first = first_lane(lanes);
    round_as(gang, first);
    for (int bit = 0; bit < 2; bit++)
        lanes &= gang->rounding[bit] ^ ((gang->rounding[bit] >> first & 1) - 1);
    return lanes;
}

INLINE int output_color(const Course *course) {
    return course->gang->program->object->outputs[course->cohort.plan->output].color;
}

// Adds the same cycles to each lane's tally, and to the instruction's.
static inline void tally_lanes(Gang *gang, uint32_t instruction, Lanes lanes, Spent spent,
                               uint32_t cycles) {
    gang->shard->tallies[gang->program->kernel][instruction].cycles[spent] +=
        (int64_t)(int32_t)cycles * __builtin_popcountll(lanes);
    plane_add(gang->tallies + (size_t)spent * gang->width, lanes, cycles);
}

// Likewise, each lane's own.
INLINE void tally_plane(Gang *gang, uint32_t instruction, Lanes lanes, Spent spent, Plane cycles) {
    WordPair *plane = gang->tallies + (size_t)spent * gang->width + origin_of(lanes);
    store(plane, mask_of(lanes), sum(load(plane), cycles));
    gang->shard->tallies[gang->program->kernel][instruction].cycles[spent] +=
        total(mask_of(lanes), cycles);
}

#define lane_kernels ENGINE_NAME(lane_kernels)
#define pair_kernels ENGINE_NAME(pair_kernels)
#define lane_operations ENGINE_NAME(lane_operations)
#define lane_applications ENGINE_NAME(lane_applications)
#define elements_run ENGINE_NAME(elements_run)
#define descriptors_alike ENGINE_NAME(descriptors_alike)
#define sweep_lanes ENGINE_NAME(sweep_lanes)
#define run_begin ENGINE_NAME(run_begin)
#define run_execute ENGINE_NAME(run_execute)
#define run_flush ENGINE_NAME(run_flush)
#define move_course ENGINE_NAME(move_course)
#define move_narrow_course ENGINE_NAME(move_narrow_course)
#define run_through ENGINE_NAME(run_through)
#define send_copies ENGINE_NAME(send_copies)
#define start_transfers ENGINE_NAME(start_transfers)
#define exchange_waits ENGINE_NAME(exchange_waits)
#define exchange_begin ENGINE_NAME(exchange_begin)
#define exchange_end ENGINE_NAME(exchange_end)
#define inline_transfer_for ENGINE_NAME(inline_transfer_for)
#define move_transfers ENGINE_NAME(move_transfers)

// lane_kernels.c
extern LaneKernel *const lane_kernels[OPCODE_COUNT];
extern PairKernel *const pair_kernels[OPCODE_COUNT]; // NULL where there is none
extern LaneOperation *const lane_operations[OPCODE_COUNT];
extern uint32_t (*const lane_applications[OPCODE_COUNT])(uint32_t a, uint32_t b, uint32_t c);

// vectors.c. The plan is plain and aligned, and its memory has been made.
void elements_run(Gang *gang, Lanes lanes, const Elements *given);
void sweep_lanes(Gang *gang, Lanes lanes, WordPair *file, const Sweep *sweep);
// Those of the lanes that would plan the instruction as the first does.
Lanes descriptors_alike(const Gang *gang, Lanes lanes, int slot, const Uop *uop);

// execute.c
void run_begin(Run *run);
Stop run_execute(Run *run);
void run_flush(Run *run);
Stop run_through(Run *run);

// courses.c
Lanes move_course(Course *course, Lanes lanes);
Lanes move_narrow_course(Course *course, Lanes lanes); // in an engine for many
SendCopies send_copies;                                // in an engine for one lane

// exchanges.c, for a whole gang. The first says whether it is to wait for room before it begins.
// The second is for a task that has been left at the join. The last returns false if it has to go
// on waiting.
bool exchange_waits(Gang *gang, const Uop *first);
void exchange_begin(Gang *gang, const Uop *first);
bool exchange_end(Gang *gang);

// inline_transfers.c, in an engine for one lane
InlineTransferFor inline_transfer_for;

// transfers.c. The first moves what it can at once, and returns the lanes in which that is all. The
// second returns whether anything moved.
Lanes start_transfers(Gang *gang, const Plan *plan, Lanes lanes, uint32_t instruction, int slot);
bool move_transfers(Gang *gang);
