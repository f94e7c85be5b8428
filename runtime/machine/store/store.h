// A machine from an image or a core.
#pragma once

#include "runtime/machine/state.h"

// What is true of the whole machine, which decoding its kernels depends on.
bool restore_run_state(Machine *machine, Diagnostics *diagnostics);

// Makes the tiles of this process's rows.
bool restore_rows(Machine *machine, Diagnostics *diagnostics);
