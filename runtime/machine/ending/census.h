// How a run ended, from the state that it left.
#pragma once

#include "runtime/machine/pe/thread.h"

void census_take(Shard *shard, Census *census);
void census_add(Census *total, const Census *part);

// The live threads that may wait for ever.
uint32_t endless_threads(const Tile *tile);

ThreadView thread_view(Shard *shard, const Tile *tile, int slot);

// The channel that the thread cannot send into, or NULL if none has been wired.
Channel *blocked_output(Shard *shard, Tile *tile, int slot);

// Lists the channels that end at the tile, in a fixed order. Returns how many.
enum { CHANNEL_PLACES = QUEUE_COUNT + COLOR_COUNT * (PORT_COUNT + 1) };
int tile_channels(const Shard *shard, const Tile *tile, Channel *channels[CHANNEL_PLACES]);

// Finds endless threads that wait in a circle to send, and sets machine->jammed. True if any do.
bool find_jams(Machine *machine);

// By cycle, row and column.
static inline bool place_precedes(const ThreadPlace *a, const ThreadPlace *b) {
    return a->cycle != b->cycle ? a->cycle < b->cycle : a->y != b->y ? a->y < b->y : a->x < b->x;
}
