// A PE whose threads may contend: it makes each act in order of time, as far as it knows that
// nothing which has yet to arrive could come first.
#pragma once

#include "runtime/machine/state/pe.h"

void pe_run(Pe *pe);

// How far the elements that have yet to be computed may put the holder's instructions off.
uint64_t delays_to_come(const Pe *pe);

// What a transfer's next element has waited for, from the start of the leg until `until`.
Tally transfer_waits(Pe *pe, int slot, Time until);
