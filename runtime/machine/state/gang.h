// A gang is up to 64 neighbouring PEs with one kernel. Their registers, clocks and memory are
// planes: 32 bits of each PE, side by side. A lone PE is a gang of width 1.
//
// A lane is either in flow, where its threads are members of cohorts that run far ahead of the safe
// time, or ordered, where they are a Pe that acts in order of time.
#pragma once

#include "runtime/machine/state/inlet.h"
#include "runtime/machine/state/races.h"

enum { WIDTH_STEP = 16 }; // the lanes of the widest host vector; a gang has a whole number

typedef enum TaskState {
    TASK_RUNNABLE,
    TASK_TRANSFERRING, // it runs a transfer itself
    TASK_JOINING,
    TASK_RETRYING, // it waits for a microthread, to issue its instruction to it
} TaskState;

// Lanes whose one waking task is at the same place.
typedef struct TaskCohort {
    Lanes lanes;
    const Uop *uop;
    uint32_t awaits; // a set of slots
    uint8_t slot, state;
} TaskCohort;

// Lanes that are as far on with the same transfer.
typedef struct TransferCohort {
    Lanes lanes;
    const Plan *plan; // retained
    uint64_t done;
    uint32_t instruction;
    uint8_t slot;
} TransferCohort;

// A stretch of time for which an older transfer has taken a ramp.
typedef struct Booking {
    Lanes lanes;
    WordPair *from, *until;
} Booking;

// Each cycle before the floor is booked too, or is before any transfer that is left was issued.
typedef struct Calendar {
    WordPair *floor;
    Booking *bookings;
    int count, made, room;
} Calendar;

// What lanes in flow keep for each slot.
typedef struct Strand {
    Lanes transferring, endless;
    Lanes slept;       // meant only while a receive is partly done
    WordPair *latches; // a microthread's scalars, a plane for each operand; made on first use
} Strand;

// A PE's mapped registers, made when one of them is first written.
typedef struct Registers {
    uint64_t counter_since;    // a cycle
    uint64_t counter, latched; // the count then, and at the last read of its low word
    uint16_t counter_control, float_control;
    uint16_t *plain; // from MAPPED_FIRST, for those that only store; NULL until one is written
} Registers;

// What few PEs need.
typedef struct Extras {
    Pe *pe; // its threads while it is ordered; in flow, those that are not awake
    Registers *registers;
    Races *races;
} Extras;

// See pe/skew.h.
typedef struct Skewing {
    Lanes idle;
    const Uop *passed; // where those aboard last waited
    int32_t credit;    // it is given up when this runs out
    uint32_t delay;    // in moves, from then until the next try; 0 before the first
} Skewing;

struct Gang {
    Actor actor;
    Shard *shard;
    const Program *program;
    const Engine *engine;
    uint32_t index, width;
    Lanes all, ordered;
    Lanes heeded;      // the observer is told of all their instructions
    Lanes rounding[2]; // the bits of the mode

    // What it waits for
    Lanes returned;     // back in flow, where they wait for those that are still ordered
    Lanes roused;       // in flow, but a dormant thread has been sent a wavelet
    uint8_t starved;    // the inlets that its exchange waits for
    bool paused;        // at the horizon
    bool short_of_room; // some lane's output is full
    bool blocked;       // its one task is, before an inline transfer: see pe/inline_transfers.c

    // How the scheduler treats it
    bool called, wanted; // it is in the queue; and has not been visited since
    bool stalled;        // it is in the shard's list
    bool progressed;     // since the horizon last moved
    bool impatient;      // its transfers go on in whichever lanes can; its tasks still wait
    bool scattered;      // it has been indulged, and its lanes may not be level yet
    bool kindred;        // some of its lanes send to others
    bool skewed;         // see pe/skew.h
    uint32_t moves;      // how often any lane has made progress
    uint32_t skews_from; // the count of those before which it is not skewed again
    Lanes indulged;      // may go on without the rest of their cohorts
    Gang *next_called;
    int64_t cost_together, cost_alone; // see state/ledger.h

    WordPair *places; // x in the low half, and y in the high
    WordPair *files;  // of each task
    WordPair *dsrs;   // those that can change
    WordPair *clocks; // of each slot. A task's is when its next micro-operation acts
    WordPair *laps;   // for each place where tasks wait, how often each lane has come there
    WordPair *memory;
    uint32_t memory_words; // the rest read as zero, and are made when first written
    WordPair *tallies;     // a plane for each kind of Spent; NULL unless tallying
    WordPair *sample_dues; // NULL unless sampling: see pe/probing.h
    Extras *extras;        // for each lane; made on first use

    TaskCohort *tasks;
    TransferCohort *transfers; // the oldest first
    int task_count, task_room, transfer_count, transfer_room;
    Calendar calendars[RAMPS];
    Lanes queued[RAMPS]; // have every lane with a transfer there
    uint32_t unjoined;   // the slots that may be busy later than a task's clock
    const Uop *exchange; // whose receives all lanes wait for, in no cohorts; or NULL
    uint32_t booked;     // the slots that have made bookings

    Inlet *inlets[FABRIC_QUEUES];   // of the declared queues
    Outbox *outputs[FABRIC_QUEUES]; // those of their declared colors
    Outbox *outboxes[COLOR_COUNT];  // made on first use
    Skewing skew;
    Strand strands[];
};

static inline uint32_t lane_x(const Gang *gang, int lane) { return gang->places[lane] & 0xffff; }
static inline uint32_t lane_y(const Gang *gang, int lane) { return gang->places[lane] >> 16; }

static inline int lane_rounding(const Gang *gang, int lane) {
    return (int)(gang->rounding[0] >> lane & 1) | (int)(gang->rounding[1] >> lane & 1) << 1;
}

static inline WordPair *gang_clocks(const Gang *gang, int slot) {
    return gang->clocks + (size_t)slot * gang->width;
}

static inline WordPair *gang_file(const Gang *gang, int slot) {
    return gang->files + (size_t)(slot - gang->program->first_task) * FILE_PLANES * gang->width;
}

// Where a thread's transfer finds its scalars.
static inline WordPair *gang_scalars(const Gang *gang, int slot) {
    return slot < gang->program->first_task ? gang->strands[slot].latches : gang_file(gang, slot);
}

static inline WordPair *gang_laps(const Gang *gang, const Uop *uop) {
    return gang->laps + (size_t)uop->d * gang->width;
}

// The plane that holds a word of `planes`.
static inline WordPair *plane_of(const Gang *gang, WordPair *planes, uint32_t word) {
    return planes + (size_t)(word / 2) * gang->width;
}

static inline Word *lane_word(const Gang *gang, WordPair *planes, int lane, uint32_t word) {
    return (Word *)(plane_of(gang, planes, word) + lane) + word % 2;
}

// One or two words of one lane, at any address.
static inline uint32_t lane_get(const Gang *gang, WordPair *planes, int lane, uint32_t word,
                                int words) {
    if (words == 2 && word % 2 == 0) return plane_of(gang, planes, word)[lane];
    uint32_t low = *lane_word(gang, planes, lane, word);
    return words == 1 ? low : low | (uint32_t)*lane_word(gang, planes, lane, word + 1) << 16;
}

static inline void lane_set(const Gang *gang, WordPair *planes, int lane, uint32_t word, int words,
                            uint32_t value) {
    if (words == 2 && word % 2 == 0) {
        plane_of(gang, planes, word)[lane] = value;
        return;
    }
    *lane_word(gang, planes, lane, word) = value;
    if (words == 2) *lane_word(gang, planes, lane, word + 1) = value >> 16;
}

// A task's register, by its offset in the file.
static inline uint32_t lane_register(const Gang *gang, int lane, int slot, int offset, int words) {
    return lane_get(gang, gang_file(gang, slot), lane, offset / 2, words);
}

// A descriptor register, by its number.
Dsr lane_dsr(const Gang *gang, int lane, int number);
// One that can change, by its place.
void lane_set_dsr(Gang *gang, int lane, int place, const Dsr *dsr);

static inline Slots inlet_slots(const Inlet *inlet, int lane) {
    return (Slots){inlet->rings + lane, inlet->slots + lane, inlet->gang->width};
}

// Of the color that the plan's output queue is declared with; NULL if it has not been made.
static inline Outbox *outbox_of(const Gang *gang, const Plan *plan) {
    return gang->outputs[plan->output];
}

// Before a transfer that is no part of an exchange.
static inline void recall_queues(const Gang *gang, const Plan *plan) {
    if (plan->input != NO_QUEUE) inlet_recall(gang->inlets[plan->input]);
    if (plan->output != NO_QUEUE) outbox_recall(outbox_of(gang, plan));
}

// Zeroed planes of the gang's width.
WordPair *gang_planes(Gang *gang, size_t count);
Extras *lane_extras(Gang *gang, int lane);
Races *lane_races(Gang *gang, int lane); // if the kernel watches for them

// Gives the gang all of its memory, which moves it.
void gang_grow(Gang *gang);

// Puts the shard's PEs into gangs.
void form_gangs(Shard *shard);
void gang_release(Gang *gang);

// About what a PE with this kernel needs.
size_t lane_bytes(const Program *program);

// Has it called, with its block of the mesh, when there is nothing else to do.
static inline void gang_refresh(Gang *gang) {
    Shard *shard = gang->shard;
    shard->fresh_gangs[gang->index / 64] |= (uint64_t)1 << gang->index % 64;
    shard->first_fresh = MIN(shard->first_fresh, gang->index / 64);
}

// Has it visited after those that have been called before, once its block is open.
static inline void gang_call(Gang *gang) {
    gang->wanted = true;
    if (gang->called) return;
    if (gang->index / 64 > gang->shard->open_block) return gang_refresh(gang);
    gang->called = true;
    gang->next_called = NULL;
    *gang->shard->last_called = gang;
    gang->shard->last_called = &gang->next_called;
}

static inline gpointer thread_key(const Gang *gang, int lane, int slot) {
    return GSIZE_TO_POINTER(((size_t)gang->index * MOST_LANES + lane) * THREAD_COUNT + slot);
}

// Whether the writer, which may be NULL, is a gang that wants to hear of any room that is made.
INLINE bool writer_wants_room(const Actor *writer) {
    return writer && writer->kind == ACTOR_GANG && ((const Gang *)writer)->short_of_room;
}

INLINE void relieve_crowd(Inlet *inlet) {
    if (G_LIKELY(!inlet->crowded)) return;
    inlet->crowded = false;
    for (const Channel *channel = inlet->channels; channel; channel = channel->next_in)
        if (writer_wants_room(channel->writer)) gang_call((Gang *)channel->writer);
}

// Those of a cohort whose input has been found empty.
static inline Lanes lanes_starved(const Gang *gang, const TransferCohort *cohort) {
    const int input = cohort->plan->input;
    return input == NO_QUEUE ? 0 : cohort->lanes & gang->inlets[input]->awaited;
}

// Those of a cohort whose wait is over.
static inline Lanes lanes_released(const Gang *gang, const TaskCohort *cohort) {
    Lanes lanes = cohort->lanes;
    FOR_EACH_BIT (slot, cohort->awaits) lanes &= ~gang->strands[slot].transferring;
    return lanes;
}

TaskCohort *append_tasks(Gang *gang);

// Each joins a cohort that is alike, or else becomes a new one. The second takes over the plan.
INLINE void add_tasks(Gang *gang, TaskCohort cohort) {
    for (TaskCohort *other = gang->tasks; other != gang->tasks + gang->task_count; other++) {
        if (other->uop != cohort.uop || other->slot != cohort.slot ||
            other->state != cohort.state || other->awaits != cohort.awaits)
            continue;
        other->lanes |= cohort.lanes;
        return;
    }
    *append_tasks(gang) = cohort;
}
void add_transfers(Gang *gang, TransferCohort cohort);

// The last cohort takes the place of one that is left empty.
INLINE void remove_tasks(Gang *gang, TaskCohort *cohort, Lanes lanes) {
    if (!(cohort->lanes &= ~lanes) && cohort != &gang->tasks[--gang->task_count])
        *cohort = gang->tasks[gang->task_count];
}

// Makes room for a transfer cohort at `index`, and returns it.
TransferCohort *insert_transfers(Gang *gang, int index);

// Makes one more that is ready for use.
void add_booking(Gang *gang, Calendar *calendar);
