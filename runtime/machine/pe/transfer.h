// Vector instructions with a queue operand. An element moves in the first cycle in which its
// thread is free, its wavelet has arrived, and there is room for what it sends.
#pragma once

#include "lib/timing.h"
#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/thread.h"

// Carries out a UOP_VECTOR.
Result vector_issue(Act *act, const Uop *uop);

// The cycle of the transfer's next element; or NEVER, and a channel will wake the thread.
Time transfer_next_cycle(Shard *shard, Tile *tile, int slot);

// Moves the elements that can start in [from, limit). If that ends the transfer, a microthread
// finishes and a task steps past it. Otherwise the thread is woken when it may get further.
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

// Whether `count` elements from the slot at `index` on, one a cycle from `now`, all start before
// `limit`. A channel's stamps never decrease.
static inline bool run_fits(const Channel *channel, uint32_t index, uint32_t count, Time now,
                            Time limit) {
    return MAX(now, channel->slots[channel_index(channel, index, count - 1)].stamp) + count <=
           limit;
}

// These copy `count` elements, one a cycle from `now` on, and return when the thread is free.

static inline Time send_run(Shard *shard, Channel *channel, const uint16_t *from, ptrdiff_t stride,
                            int words, uint32_t count, Time now) {
    Slot *slot = channel_back(channel), *end = channel->slots + channel->capacity;
    Time latency = channel->latency;
    for (uint32_t i = count; i--; from += stride, now++) {
        now = MAX(now, slot->stamp);
        *slot = (Slot){now + latency, words_get(from, words)};
        if (++slot == end) slot = channel->slots;
    }
    channel_wrote(shard, channel, count);
    return now;
}

static inline Time receive_run(Shard *shard, Channel *channel, uint16_t *to, ptrdiff_t stride,
                               int words, uint32_t count, Time now, Time *last_arrival) {
    Slot *slot = channel_front(channel), *end = channel->slots + channel->capacity;
    Time credit = channel->credit, arrival = 0;
    for (uint32_t i = count; i--; to += stride, now++) {
        arrival = slot->stamp;
        now = MAX(now, arrival);
        slot->stamp = now + credit;
        words_set(to, words, slot->data);
        if (++slot == end) slot = channel->slots;
    }
    *last_arrival = arrival;
    channel_read(shard, channel, count);
    return now;
}
