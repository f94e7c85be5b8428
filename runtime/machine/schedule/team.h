// How shards talk: each has a box for every other, and all swap boxes at once. The shards are the
// threads of one process, or one in each rank of a cluster.
#pragma once

#include "runtime/machine/state.h"

Team *team_new(int shards, const Cluster *cluster);
void team_free(Team *team);

// Runs `work` for all of this process's shards at the same time.
void team_run(Machine *machine, void (*work)(Shard *shard));

// The shard's boxes for the coming exchange, emptied: one for each shard.
GByteArray **team_outboxes(Shard *shard);
// Waits for all the others. What they sent can be read until the next exchange.
void team_exchange(Shard *shard);
const GByteArray *team_inbox(const Shard *shard, int from);

// Between runs, under a cluster: replaces the array's elements by those of all ranks, in order.
void ranks_pool(Machine *machine, GArray *array);
// The same, but only rank 0 gets them.
void ranks_gather(Machine *machine, GArray *array);
