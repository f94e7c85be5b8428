// Short cuts for the commonest transfers: plain copies between a queue and one run of memory or a
// scalar, in a PE whose threads run freely. Whatever they decline is left to transfer.c, which
// gives the same values and times.
#pragma once

#include "runtime/machine/pe/transfer.h"

enum { DECLINED = -1 };

// Issues the copy at `now`, and returns the cycles that it holds the task up; or DECLINED.
typedef int64_t CopyIssue(Shard *shard, Tile *tile, int slot, const Uop *uop, Time now);
CopyIssue issue_send16, issue_send32, issue_receive16, issue_receive32;
