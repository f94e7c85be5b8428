// Running a PE's threads.
#pragma once

#include "runtime/machine/pe/transfer.h"

// Each thread has a clock of its own, and runs until it blocks.
static inline void run_threads_freely(Shard *shard, Tile *tile, uint32_t threads) {
    FOR_EACH_BIT (slot, threads & tile->live & ~tile->joining & ~tile->faulted) {
        if (tile->transferring >> slot & 1) {
            transfer_resume(shard, tile, slot);
            if (!((tile->live & ~tile->transferring) >> slot & 1)) continue;
        }
        tile->program->engine->execute(shard, tile, slot);
    }
}

// Does what the threads of an ordered PE do in the shard's safe cycle, and what is sure to follow.
void run_threads_in_order(Shard *shard, Tile *tile);

// No thread uses the routing registers before this time.
Time next_use_of_routing(const Shard *shard, const Tile *tile);
