// The tallies of the legs that are over.
#pragma once

#include "runtime/machine/state/state.h"

typedef struct Totals Totals;

Totals *totals_new(const Image *image);
void totals_free(Totals *totals);

// Takes over what the shards have counted in a leg that ends at `end`. They count only the part of
// a wait that lies in the leg, since a snapshot does not keep what an earlier part was for.
void totals_gather(Machine *machine, Time end);

// After a snapshot of that leg's end has been restored, which puts each task at the start of its
// instruction. One that had waited for a microthread must not be counted again.
void totals_resume(Machine *machine);
