// Runs that a parallel launcher has started several times.
#pragma once

#include "runtime/machine/machine.h"

// The variable by which a launcher says that this process is one of several copies, or NULL.
const char *launcher_variable(void);

// Refuses, on every rank, a `digest` that is not the same on all. `cluster` may be NULL.
bool ranks_match(const Cluster *cluster, uint64_t digest, const char *what,
                 Diagnostics *diagnostics);
