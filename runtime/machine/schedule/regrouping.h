// A kernel whose gangs have lost more than it costs to break them up is run as lone PEs. Gangs get
// another trial now and then, since a program may change its ways. Each change is made between
// legs, by a snapshot, so it alters nothing that is simulated.
#pragma once

#include "runtime/machine/state/state.h"

// In microseconds; 0 if it is but a small part of the shard's work.
int64_t gangs_loss(const Shard *shard);

// Whether it is worth ending the leg for one.
bool wants_regrouping(const Shard *shard, int64_t loss);

// Sets each kernel's `apart`, for the shards that are to replace these.
void choose_grouping(Machine *machine);
