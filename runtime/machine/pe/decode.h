// Instructions to threaded code.
#pragma once

#include "runtime/machine/pe/program.h"

// The engine's fusions, as decode wants them.
GHashTable *fusions_index(const Engine *engine);

// Fills in the program's `code`, `longest_run` and `plans_transfers`.
void decode(Program *program, GHashTable *fusions);
