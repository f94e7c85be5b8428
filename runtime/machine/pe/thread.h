// The state of a PE's threads, which follows its Tile.
#pragma once

#include "runtime/machine/pe/program.h"

typedef struct TaskState {
    const Uop *next; // the thread's clock is when its instruction acts
    uint32_t awaits; // when joining
    bool started;    // it has run since it was activated
    bool activated;  // it is to start, or start again, as soon as it can
    bool blocked;
    bool observed; // the observer has seen its next instruction
    char file[FILE_BYTES];
} TaskState;

// A vector instruction with a queue operand, under way. The thread's clock is the earliest cycle
// for its next element.
typedef struct Transfer {
    const Plan *plan;
    uint64_t done;
    uint32_t instruction;
    uint32_t scalars[OPERAND_COUNT];
} Transfer;

// How an ordered PE's threads share it.
typedef struct Turns {
    int holder; // the task in the middle of its turn, or NO_SLOT
    int last;   // the task whose registers are loaded
    int next;   // where the search for the next one starts
    Time free;  // when another task may start
    Time next_element;
    Time now; // the PE's present, during a visit
} Turns;

#define TILE_PART(tile, Type, at) ((Type *)((char *)(tile) + (tile)->program->at))

static inline Time *tile_clocks(const Tile *tile) { return TILE_PART(tile, Time, clocks_at); }
static inline Dsr *tile_dsrs(const Tile *tile) { return TILE_PART(tile, Dsr, dsrs_at); }
static inline Turns *tile_turns(const Tile *tile) { return TILE_PART(tile, Turns, turns_at); }

// When each slot's transfer was issued. Kept, after the clocks, only for an observer.
static inline Time *tile_issue_times(const Tile *tile) {
    return tile_clocks(tile) + tile->program->slot_count;
}

// After those, again only for an observer.
static inline Time *tile_unheeded_cycles(const Tile *tile) {
    return tile_issue_times(tile) + tile->program->slot_count;
}

static inline TaskState *tile_task(const Tile *tile, int slot) {
    return TILE_PART(tile, TaskState, tasks_at) + (slot - tile->program->first_task);
}

static inline Transfer *tile_transfer(const Tile *tile, int slot) {
    return TILE_PART(tile, Transfer, transfers_at) + slot;
}

static inline Plan *tile_plan(const Tile *tile, int slot) {
    return TILE_PART(tile, Plan, plans_at) + slot;
}

static inline const Dsr *tile_dsr(const Tile *tile, int number) {
    int place = tile->program->dsr_places[number];
    return place == NO_PLACE ? &tile->program->preloaded[number] : &tile_dsrs(tile)[place];
}

static inline bool slot_is_task(const Program *program, int slot) {
    return slot >= program->first_task;
}

static inline uint32_t thread_instruction(const Tile *tile, int slot) {
    return slot_is_task(tile->program, slot) ? tile_task(tile, slot)->next->instruction
                                             : tile_transfer(tile, slot)->instruction;
}

static inline ThreadPlace thread_place(const Tile *tile, int slot, uint32_t instruction, Time now) {
    const Program *program = tile->program;
    return (ThreadPlace){tile->x,     tile->y, program->kernel, program->thread_of[slot],
                         instruction, now};
}

// A thread in the act of carrying out an instruction.
typedef struct Act {
    Shard *shard;
    Tile *tile;
    int slot;
    uint32_t instruction;
    Time now;
} Act;

// How a micro-operation that the interpreter hands off turns out.
typedef enum Result {
    RESULT_DONE,     // in the cycle that Act.now has been moved to
    RESULT_WAITS,    // for its time to be safe; it will be tried again
    RESULT_BLOCKS,   // the task's turn is over: it has blocked, finished or faulted
    RESULT_YIELDS,   // done, and its turn is over
    RESULT_MOVED_ON, // done, and the task has been stepped past it
    RESULT_EXITS_LOOP,
} Result;

// Whether an ordered step has to wait. If so, the thread is woken when it may try again.
static inline bool act_too_early(const Act *act) {
    if (act->now <= act->shard->safe) return false;
    tile_wait(act->shard, act->tile, thread_actor(act->slot), act->now);
    return true;
}

// Whether it has to wait for the other threads of an ordered PE, which then tries it again.
static inline bool act_out_of_turn(const Act *act) {
    return act->tile->program->ordered && act->now > tile_turns(act->tile)->now;
}

// A task may run ahead until this cycle. That is the cap, unless the transfers of an ordered PE
// hold it in step sooner: one may fault, which stops the task too, or they may take enough of its
// cycles to put it past the cap.
static inline Time task_limit(const Shard *shard, const Tile *tile) {
    Time limit = shard->cap;
    FOR_EACH_BIT (slot, tile->program->ordered ? tile->transferring : 0) {
        const Transfer *transfer = tile_transfer(tile, slot);
        if (transfer->plan->singly) return 0;
        if (tile->program->shares_datapath && shard->cap != NEVER)
            limit -= MIN(limit, transfer->plan->count - transfer->done);
    }
    return limit;
}

#define DIVISION_BY_ZERO "integer division by zero"

// Stops the thread for good, and an ordered PE's other threads with it.
Result act_fault(const Act *act, const char *format, ...) G_GNUC_PRINTF(2, 3);

void task_activate(Shard *shard, Tile *tile, int slot, Time now, bool endless);
void task_unblock(Shard *shard, Tile *tile, int slot, Time now);
void task_finish(Shard *shard, Tile *tile, int slot, Time now);

// After a thread has finished, during the tile's visit.
static inline void release_joiners(Tile *tile) {
    FOR_EACH_BIT (joiner, tile->joining) {
        if (tile_task(tile, joiner)->awaits & tile->live) continue;
        tile->joining &= ~(1U << joiner);
        tile->ready |= thread_actor(joiner);
    }
}

// Blocks the task until these threads have finished.
static inline Result task_await(Tile *tile, int slot, uint32_t threads) {
    tile_task(tile, slot)->awaits = threads;
    tile->joining |= 1U << slot;
    return RESULT_BLOCKS;
}
