// A cluster whose ranks are threads of this process.
#pragma once

#include "runtime/machine/machine.h"

typedef void RankWork(const Cluster *cluster, void *context);

// Returns when every rank has done the work.
void run_as_ranks(int ranks, RankWork *work, void *context);
