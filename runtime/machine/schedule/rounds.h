// The scheduler. In a round each shard runs all that it can; then they trade news of their borders
// and agree on the earliest time at which anything is left to happen.
#pragma once

#include "runtime/machine/state.h"

// Runs until nothing can happen before shard->cap. Returns false if it was stopped before that.
bool run_rounds(Shard *shard);

// One trade of border news, with no work before it.
void settle_borders(Shard *shard);
