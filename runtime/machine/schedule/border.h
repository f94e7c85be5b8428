// A channel between two shards has a copy in each. The writer's mails its new wavelets to the
// reader's, which mails back when it took them.
#pragma once

#include "runtime/machine/state/state.h"

// Writes the news of the shard's borders into the boxes. Returns the earliest time at which that
// could have an effect; NEVER if there is none.
// If it is `thrifty` and has wavelets to send, it keeps back the news of channels that are far from
// full. The safe time must then stay where it is.
Time borders_post(Shard *shard, GByteArray **boxes, bool thrifty);
void borders_deliver(Shard *shard, int from, const GByteArray *box);
