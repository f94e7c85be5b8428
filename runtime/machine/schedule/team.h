// How shards talk. The shards are the threads of one process, or one in each rank of a cluster.
#pragma once

#include "runtime/machine/state/state.h"

Team *team_new(int shards, const Cluster *cluster);
void team_free(Team *team);

// Runs `work` for all of this process's shards at the same time, under the default floating-point
// state, and then restores the caller's. False, with nothing done, if the system refuses a thread.
bool team_run(Machine *machine, void (*work)(Shard *shard));

// The shard's boxes for the coming trade, by shard. Those of its neighbours have been emptied.
GByteArray **team_outboxes(Shard *shard);

// A trade has two halves, between which a shard may go on working. It swaps boxes with the
// neighbours, and replaces each value with the least that any shard has for it. What they sent can
// be read until the next trade.
enum { MOST_TRADED_VALUES = 9 };
void team_post(Shard *shard, const uint32_t *values, int count);
void team_collect(Shard *shard, uint32_t *values, int count);
const GByteArray *team_inbox(const Shard *shard, int from);

// Between runs, under a cluster: replaces the array's elements by those of all ranks, in order.
void ranks_pool(Machine *machine, GArray *array);
// The same, but only rank 0 gets them.
void ranks_gather(Machine *machine, GArray *array);

// Before posting: whether a neighbouring thread has.
bool team_awaits(const Shard *shard);
// After it: false if collecting would have to wait for another thread.
bool team_has_posted(const Shard *shard);
