// From the checked program to the IR. Calls are inlined on the way, and every variable starts out
// in storage.
#pragma once

#include "compiler/tungsten/ir/ir.h"

enum {
    MAX_EXPANSION = 1 << 19, // statements and expressions, once calls are inlined
    MAX_CALL_DEPTH = 200,
    MAX_BRANCHES = 256,                   // of one `parallel`
    MAX_PARALLEL_DEPTH = 64,              // of one within another, through calls
    MAX_LOWERING_DEPTH = 6 * MAX_NESTING, // of statements and expressions, through calls
};

bool lower_program(Module *module);
