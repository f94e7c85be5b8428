// A PE that only waits for long receives from stepped routers leaves them to its strip's sinks. It
// may have one long send too, which then goes on by itself.
#pragma once

#include "runtime/machine/state/pe.h"

// Whether its transfers allow that, and some are long enough to gain by it. Notes their roles.
bool pe_may_park(Pe *pe);

// It has no task to run, and has made its acts up to the safe time. False if it has made later
// ones.
bool pe_park(Pe *pe);

// Puts away what the sinks have taken. False if one has finished, or has been sent too much.
bool pe_stays_parked(Pe *pe);

// Gives it back its receives and queues, as they are at the end of the safe cycle.
void pe_unpark(Pe *pe);

// Goes on with a parked PE's send, before `end`. False if it has to be unparked.
bool pe_send_parked(Pe *pe, Time end);
