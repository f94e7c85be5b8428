// A thread whose only wait is its last act, a single transfer, can be a microthread.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// Whether the routine is such a thread. Its scalar transfers may become vector instructions.
bool reduce_to_transfer(Module *module, Routine *routine);

void set_microthread(Routine *routine, int microthread);
