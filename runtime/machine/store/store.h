// A machine to and from an image or a core.
#pragma once

#include "runtime/machine/state/state.h"

// Sets what is true of the whole machine: its epoch, `now` (which is early in a leg), its
// outcome's times and the host's record. `image` is the machine's own, or a snapshot of it.
bool restore_run_state(Machine *machine, const Image *image, Diagnostics *diagnostics);

// Fills this process's shards, which shard_init has just made, and starts their threads. Wavelets
// that cross a border are left for the next trade to deliver.
bool restore_rows(Machine *machine, const Image *image, Diagnostics *diagnostics);

// A core in memory, of a machine that has reached its cap or is idle. Under a cluster it has only
// this rank's rows. It borrows from the machine's image.
Image *snapshot_take(Machine *machine);
void snapshot_free(Image *snapshot);
