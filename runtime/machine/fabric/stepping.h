// One cycle of a strip's routers. It is compiled for each of the host's instruction sets.
#pragma once

#include "runtime/machine/state/strip.h"

// Gives the colors in `duties` their chance in the safe cycle, and then the sinks. Returns the
// tiles whose sinks have reached their limits.
typedef Tiles StripStep(Shard *shard, Strip *strip, uint32_t duties);
