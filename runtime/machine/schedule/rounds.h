// The scheduler. In a round each shard runs what it can; then they trade news of their borders
// and agree on the earliest time at which anything is left to happen.
#pragma once

#include "runtime/machine/state/state.h"

// Runs until nothing can happen before shard->cap, and sets shard->ending. An interruption lowers
// the cap, so that the run still stops at one cycle.
void run_rounds(Shard *shard);

// One trade of border news, with no work before it.
void settle_borders(Shard *shard);

// A run may keep appointments after its last event, and find nothing to do in them. Once it has
// fallen idle, this gives those cycles back, since the host may yet bring work for them.
void rewind_idle(Shard *shard);
