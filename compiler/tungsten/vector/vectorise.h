// Turns nests of loops into vector instructions.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// Needs simplified code whose counted loops are still as lowering made them, and find_sharing.
void vectorise_loops(Module *module);
