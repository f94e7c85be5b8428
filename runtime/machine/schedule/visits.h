// The order in which a shard's work is done, and how far ahead it may go.
#pragma once

#include "runtime/machine/state/state.h"

typedef enum Until { UNTIL_BLOCKED, UNTIL_ROUND_ENDS, UNTIL_TEAM_HAS_POSTED } Until;

// Runs all that its lanes in flow can.
void visit_gang(Shard *shard, Gang *gang);

// Forks and ordered PEs go first, since they make cohorts whole. Then gangs go in the order in
// which they are called, a block at a time. All that a block frees behind it is done while it is in
// cache, so the mesh advances in tiles that are skewed in time. Returns whether all is blocked.
bool run_ready(Shard *shard, Until until);

// It hardly moves if the leg is to end for a regrouping, so that little is left to catch up.
void move_horizon(Shard *shard);
