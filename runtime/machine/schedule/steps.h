// The acts that keep to the order of time.
#pragma once

#include "runtime/machine/state/state.h"

// Makes those of the safe cycle.
void step_tiles(Shard *shard);

// Runs the routers, PEs and feeds that are listed as ready.
// False if it has stopped at `most`.
bool run_listed(Shard *shard, int most);

// At the end of a run.
void unpark_all(Shard *shard);
