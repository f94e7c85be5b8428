// Where a run can go back to: a state of the machine, and all that the host has done to it since.
// So this also takes what the host does.
#pragma once

#include "runtime/machine/state/state.h"

typedef struct Checkpoint Checkpoint;

// It starts as the machine's image.
Checkpoint *checkpoint_new(void);
void checkpoint_free(Checkpoint *checkpoint);

// Makes it the present state; the second, only if that is not so already.
void checkpoint_take(Machine *machine);
void checkpoint_renew(Machine *machine);

// After a leg has run: keeps what has left the fabric, and notes that the machine has moved on.
void checkpoint_outdate(Machine *machine, Time start);

const Image *checkpoint_image(const Machine *machine);

// Does again what the host did, to shards that have been filled from that image.
void checkpoint_replay(Machine *machine);
