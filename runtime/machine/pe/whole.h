// Short cuts for a transfer that its channels allow to be done whole as it issues, in a PE whose
// threads run freely. Whatever they hand off is left to transfer.c, which gives the same values and
// times.
#pragma once

#include "runtime/machine/pe/core.h"
#include "runtime/machine/pe/sweep.h"
#include "runtime/machine/pe/transfer.h"

// One wavelet, to or from register d. Its channel's place in Tile.queues is a, and b says
// whether that is a FIFO.
Action send16, send32, receive16, receive32;

// A plain copy between that channel and a scalar or one run of memory.
Action send_run16, send_run32, receive_run16, receive_run32;

// Any other transfer that was planned in advance, and has a sweep.
Action issue_swept_transfer;

// For a plan whose sweep `transfers`: whether it can be done whole now, and the doing of it.
bool whole_fits(const Core *core, const Uop *uop, const Plan *plan);
const Uop *whole_sweep(Core *core, const Uop *uop, const Plan *plan, const Sweep *sweep);
