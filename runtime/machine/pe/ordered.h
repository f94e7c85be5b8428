// A PE whose threads may contend: it makes each act in order of time, as far as it knows that
// nothing which has yet to arrive could come first.
#pragma once

#include "runtime/machine/state/pe.h"

void pe_run(Pe *pe);
