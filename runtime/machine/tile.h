// Making shards and tiles.
#pragma once

#include "runtime/machine/state.h"

void shard_init(Shard *shard, Machine *machine, int index, uint32_t top, uint32_t bottom);
void shard_release(Shard *shard);

// The tile at (x, y), which is made if need be: with its data as at reset, and no thread started.
Tile *shard_tile(Shard *shard, uint32_t x, uint32_t y);

// Sets the mapped registers that the kernel initialises, and starts its active tasks.
void tile_reset(Shard *shard, Tile *tile);

// Runs the following statement with `tile` as each tile that the shard has made.
#define FOR_EACH_TILE(tile, shard)                                                                 \
    for (Tile **tile##_at = (shard)->tiles,                                                        \
              **tile##_end = tile##_at + (size_t)(shard)->patch_count * PATCH_TILES, *tile;        \
         tile##_at < tile##_end; tile##_at++)                                                      \
        if ((tile = *tile##_at) != NULL)
