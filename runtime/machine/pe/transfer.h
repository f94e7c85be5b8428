// Vector instructions with a queue operand.
#pragma once

#include "lib/timing.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/batch.h"
#include "runtime/machine/pe/vector.h"

// Carries out a UOP_VECTOR.
Result vector_issue(Act *act, const Uop *uop);

typedef struct Moved {
    uint32_t count;
    Time last; // the cycle of the last element
} Moved;

// The code for transfers of one way, by its WAY_NUMBER.
typedef struct Carrier {
    void (*resume)(Shard *shard, Tile *tile, int slot, Transfer *transfer);
    Moved (*take_turn)(Shard *shard, Tile *tile, int slot, Transfer *transfer, Time now,
                       Time limit);
} Carrier;
extern const Carrier carriers[WAY_NUMBERS];

// In a PE whose threads run freely: moves what it can, pausing at the horizon. Unless that finishes
// the transfer, the thread is woken when it may get further.
static inline void transfer_resume(Shard *shard, Tile *tile, int slot) {
    Transfer *transfer = tile_transfer(tile, slot);
    carriers[transfer->plan->way].resume(shard, tile, slot, transfer);
}

// In an ordered PE: moves the element that can go at `now`, and perhaps more before `limit`.
static inline Moved transfer_take_turn(Shard *shard, Tile *tile, int slot, Time now, Time limit) {
    Transfer *transfer = tile_transfer(tile, slot);
    return carriers[transfer->plan->way].take_turn(shard, tile, slot, transfer, now, limit);
}

static inline Channel *transfer_output(Shard *shard, Tile *tile, const Plan *plan) {
    Channel *out = tile->queues[plan->output_end];
    return G_LIKELY(out != shard->unwired) ? out : wire_output(shard, tile, plan->output);
}

// Puts `cycle` off until the next element can move; or returns the channel that will wake the
// thread.
static inline Channel *transfer_look(Shard *shard, Tile *tile, int slot, const Plan *plan,
                                     Time *cycle) {
    Batch batch = {.way = {.receives = plan->input != NO_QUEUE, .sends = plan->output != NO_QUEUE}};
    if (batch.way.sends) batch.out = transfer_output(shard, tile, plan);
    if (batch.way.receives) batch.in = tile->queues[plan->input_end];
    if (!batch_fit(&batch, 1)) return batch_await(&batch, slot);
    if (batch.way.receives) *cycle = MAX(*cycle, channel_front(batch.in)->stamp);
    if (batch.way.sends) *cycle = MAX(*cycle, channel_back(batch.out)->stamp);
    return NULL;
}

// A FIFO's elements are kept in its channel, but the program can see them in its array.
static inline void mirror_fifo(Tile *tile, const Channel *channel, uint32_t count) {
    const Fifo *fifo = &tile->program->object->fifos[channel->key.number - FABRIC_QUEUES];
    for (Ring ring = ring_skip(ring_back(channel), channel->capacity - count); count--;) {
        const Slot *slot = ring_step(&ring);
        words_set(tile->memory + fifo->base + (slot - channel->slots) * fifo->words, fifo->words,
                  slot->data);
    }
}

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
