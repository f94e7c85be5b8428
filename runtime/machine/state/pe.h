// The threads of one PE, in the form that is ordered, inspected and stored.
#pragma once

#include "runtime/machine/state/gang.h"

typedef struct Thread {
    // A task. Its clock, like a microthread's, is in the gang's planes.
    const Uop *uop;
    uint32_t awaits; // when joining
    bool retries;    // it joins only to issue its instruction to that microthread
    bool started;    // it has had the processor since it was activated
    bool activated;  // it is to start, or start again, as soon as it can
    bool blocked;
    bool poised;   // the interpreter has left it its micro-operation to make in order
    bool observed; // the observer has seen its next instruction

    int64_t fault_lead; // its fault was this much before its clock, which cannot go back so far

    // A transfer
    bool sending; // for an observer: its last element waited for room, if for anything
    bool slept;   // its first wavelet had not arrived when it was issued
    uint32_t instruction;
    const Plan *plan; // retained
    uint64_t done;
    uint32_t scalars[OPERAND_COUNT];
    Time issued;
    Time arrival, ready; // of its next wavelet; and when there is room too. Kept while the PE runs

    // Derived from those: where the next elements are, and how many follow at one stride.
    uint32_t run;
    int32_t addresses[OPERAND_COUNT];
} Thread;

// Its elements are in its array. The stamps are as a channel's.
typedef struct FifoState {
    uint32_t head, count;
    Time next_push, next_pop;
    Time *stamps;
} FifoState;

// The channel from an output queue, and this PE's distance from its first lane.
typedef struct Outlet {
    Channel *channel; // NULL until it is used, and after a change of color
    int nth;
} Outlet;

enum { SINK_RANKS = 4 };

struct Pe {
    Actor actor;
    Channel *marked; // has its watermark; or NULL
    Time resumes;    // meant only then: the cycle of the transfer that it has yet to issue
    Gang *gang;
    Time *clocks;   // its own of the first slot
    uint32_t width; // of its gang
    int lane;
    uint32_t tile;
    uint16_t lone_bytes; // of its gang and its registers, if it has them to itself
    uint8_t used_queues; // that have `sources`
    uint32_t live, transferring, joining, endless, faulted; // sets of slots
    uint32_t long_receives;                                 // from stepped routers; or were
    uint32_t material; // whose transfers are not, or were not, scalar
    uint32_t tasks;
    uint32_t dormant;    // presumed to wait for ever
    int8_t holder, last; // the task that has the processor, and that had it last; or NO_SLOT
    bool yielded;        // that one gave it up by `yield`
    bool watched;        // by tallies, samples or an observer
    uint8_t leeway;      // it waits to send, and nobody could tell if it did so this much later
    bool parked;         // see pe/parking.h
    bool eager;          // it has been able to run ahead
    uint8_t lingers;     // turns before it may go back into flow
    uint8_t transfer_count, order[THREAD_COUNT]; // the slots that are transferring, oldest first
    uint8_t sink_count, sink_slots[SINK_RANKS], sink_colors[SINK_RANKS]; // while it is parked
    int8_t sender; // likewise: its one send, or NO_SLOT
    Time turn_free, datapath_free, ramp_free[RAMPS];
    Time reached;      // by its latest act
    Time booked_until; // the end of its last booking in the gang's calendars
    Outlet outlets[FABRIC_QUEUES];
    Outlet sources[FABRIC_QUEUES]; // likewise, of the input queues
    FifoState *fifos;              // for each of the machine's; NULL if none has been used
    Thread threads[];
};

// Room for any Pe.
typedef union PeRoom {
    Pe pe;
    char bytes[sizeof(Pe) + THREAD_COUNT * sizeof(Thread)];
} PeRoom;

// The lane's threads, however they are kept. It is not to be changed, and lasts until the next run.
const Pe *pe_view(Gang *gang, int lane, PeRoom *room);

// Takes the lane out of flow, if it is there, and has it run.
Pe *pe_order(Gang *gang, int lane);

// Puts it back. Its one waking thread is the holder, or a microthread with no scalars.
void pe_flow(Pe *pe);

// Leaves the rest of the gang's exchange to cohorts. `unsent` have yet to make the send at `next`,
// and all lanes those after it.
void exchange_dissolve(Gang *gang, const Uop *next, Lanes unsent);

static inline void gang_unfuse(Gang *gang) {
    if (gang->exchange) exchange_dissolve(gang, gang->exchange + gang->exchange->exchanges, 0);
}

// Starts the tasks that are active at reset.
void gang_start(Gang *gang);

void task_activate(Pe *pe, int slot, Time now, bool endless);
void task_try(Pe *pe, int slot, Time now);

// Ends a task's join, unless it has more to wait for.
void pe_release(Pe *pe, int slot);

static inline void release_joiners(Pe *pe) {
    FOR_EACH_BIT (slot, pe->joining) pe_release(pe, slot);
}

// Whether all its transfers are.
static inline bool pe_is_scalar(const Pe *pe) { return !(pe->material & pe->transferring); }

static inline Seat seat_of(const Pe *pe) { return (Seat){pe->gang, pe->lane}; }

static inline Time *pe_clock(const Pe *pe, int slot) {
    return pe->clocks + (uint32_t)slot * pe->width;
}

static inline void add_to_order(Pe *pe, int slot) {
    const Plan *plan = pe->threads[slot].plan;
    bool is_long = plan->count >= LONG_RECEIVE && plan_may_sink(plan) &&
                   pe->gang->inlets[plan->input]->stepped >> pe->lane & 1;
    pe->long_receives = (pe->long_receives & ~(1U << slot)) | (uint32_t)is_long << slot;
    pe->material = (pe->material & ~(1U << slot)) | (uint32_t)!plan->scalar << slot;
    pe->order[pe->transfer_count++] = slot;
}

static inline void drop_from_order(Pe *pe, int slot) {
    int kept = 0;
    for (int i = 0; i < pe->transfer_count; i++)
        if (pe->order[i] != slot) pe->order[kept++] = pe->order[i];
    pe->transfer_count = kept;
}

static inline bool slot_is_task(const Program *program, int slot) {
    return slot >= program->first_task;
}

static inline uint32_t thread_instruction(const Pe *pe, int slot) {
    const Thread *thread = &pe->threads[slot];
    return pe->transferring >> slot & 1 ? thread->instruction : thread->uop->instruction;
}

static inline ThreadPlace thread_place(const Gang *gang, int lane, int slot, uint32_t instruction,
                                       Time now) {
    const Program *program = gang->program;
    return (ThreadPlace){lane_x(gang, lane), lane_y(gang, lane),
                         program->kernel,    program->thread_of[slot],
                         instruction,        cycle_of(gang->shard->machine, now)};
}

// The scalars of a plan, from a task's registers.
static inline void scalars_latch(const Gang *gang, int lane, int slot, const Plan *plan,
                                 uint32_t scalars[OPERAND_COUNT]) {
#pragma GCC unroll 4
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        scalars[position] = walk->kind == WALK_REGISTER
                                ? lane_register(gang, lane, slot, walk->base, walk->words)
                                : (uint32_t)walk->base;
    }
}

// These wake whatever waits for the first wavelet in some lanes, or the first free place.
void inlet_wake(Inlet *inlet, Lanes lanes, Time time);
void writers_wake(Shard *shard, const Channel *channel, Lanes nths, Time time);

// Lanes that do not wait for the wavelets may still be due at another time for them.
static inline void inlet_filled(Inlet *inlet, Lanes lanes, Time time) {
    if ((inlet->awaited | inlet->dormant) & lanes)
        inlet_wake(inlet, lanes, time);
    else if (!inlet->orderly && inlet->gang->transfer_count)
        actor_list(&inlet->gang->shard->touched, &inlet->gang->actor);
}
