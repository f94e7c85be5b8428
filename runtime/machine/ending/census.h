// How a run ended, from the state that it left.
#pragma once

#include "runtime/machine/state/pe.h"

typedef struct Census {
    Time last_instruction, last_wavelet; // 0 if there was none
    uint64_t unread, strays;
    bool unfinished; // some thread that is not endless is live
    bool faulted;
    bool endless_senders; // some endless thread waits to send
} Census;

void census_take(Shard *shard, Census *census);
void census_add(Census *total, const Census *part);

// Shows each PE that has a live thread. A gang that has finished costs nothing.
void visit_live_pes(Shard *shard, void (*visit)(const Pe *pe, void *context), void *context);

ThreadView thread_view(const Pe *pe, int slot);

// The channel that has taken what the PE has sent on a fabric queue's present color, if any has.
Outlet queue_outlet(Seat seat, int queue);

// The key bits of the last buffer of the channel or FIFO behind a queue; NULL unless it is full.
gpointer full_queue(const Pe *pe, bool output, int queue);

// The same, for a router's channel, which may be NULL.
static inline gpointer full_channel(const Channel *channel) {
    return channel && ring_is_full(*channel->slots.ring) ? channel_key_bits(channel->path.last)
                                                         : NULL;
}

// NULL unless the host writes it.
static inline const Feed *channel_feed(const Channel *channel) {
    return channel->writer && channel->writer->kind == ACTOR_FEED ? (Feed *)channel->writer : NULL;
}

// Finds endless threads that wait in a circle to send, and sets machine->jammed. True if any do.
bool find_jams(Machine *machine);
