// Plans for instructions whose descriptors change. Usually only an address has moved since the
// instruction last ran, on this PE or another, so its last plan is kept and mended.
#pragma once

#include "runtime/machine/pe/thread.h"

// The plan holds until the shard's next call. NULL, with a `*flaw`, if the instruction cannot run.
const Plan *plan_at_issue(const Act *act, const char **flaw);
