// The IR as text, and a check of its rules.
#pragma once

#include "compiler/tungsten/ir/ir.h"

void ir_print(GString *out, const Module *module);

// Aborts, naming the pass, if the IR is malformed: that is a fault of ours and not the user's.
void ir_verify(Module *module, const char *pass);
