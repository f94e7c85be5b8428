// Vector instructions with a queue operand. An element moves in the first cycle in which its
// thread is free, its wavelet has arrived, and there is room for what it sends.
#pragma once

#include "lib/timing.h"
#include "runtime/machine/pe/vector.h"

// Carries out a UOP_VECTOR.
Result vector_issue(Act *act, const Uop *uop);

// The cycle of the transfer's next element; or NEVER, and a channel will wake the thread.
Time transfer_next_cycle(Shard *shard, Tile *tile, int slot);

// Moves the elements that can start in [from, limit), pausing at the horizon. Unless that finishes
// the transfer, the thread is woken when it may get further.
void transfer_advance(Shard *shard, Tile *tile, int slot, Time from, Time limit);

static inline void transfer_begin(Tile *tile, int slot, int issuer, const Plan *plan,
                                  uint32_t instruction, Time now) {
    Transfer *transfer = tile_transfer(tile, slot);
    transfer->plan = plan;
    transfer->done = 0;
    transfer->instruction = instruction;
    tile_clocks(tile)[slot] = now;
    uint32_t self = 1U << slot;
    tile->live |= self;
    tile->transferring |= self;
    tile->endless = (tile->endless & ~self) | (tile->endless >> issuer & 1) << slot;
}

// When a transfer is over, given when its thread is free and its last wavelet arrived.
static inline Time transfer_end(Time free, Time arrival) {
    return MAX(free, arrival + 1 + COMPLETION_CYCLES);
}

// A microthread finishes, or a task steps past its instruction.
static inline void transfer_finish(Tile *tile, int slot, Time end) {
    const Program *program = tile->program;
    tile->transferring &= ~(1U << slot);
    if (!slot_is_task(program, slot)) {
        tile->live &= ~(1U << slot);
        tile_clocks(tile)[slot] = end;
        release_joiners(tile);
        return;
    }
    const Transfer *transfer = tile_transfer(tile, slot);
    TaskState *task = tile_task(tile, slot);
    scalars_write_back(transfer->plan, task->file, transfer->scalars);
    task->next++;
    tile_clocks(tile)[slot] = end - 1 - program->code[transfer->instruction].acts +
                              program->code[task->next->instruction].acts;
}
