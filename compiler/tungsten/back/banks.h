// What vector instructions lose to clashes in a bank, as the timing model has it.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// By storage id: the vector instructions that read it beside something else in memory, or NULL.
GPtrArray **find_bank_users(Module *module);

// The cycles of those instructions all of whose sources have an address by now.
double bank_cost(const Module *module, const GPtrArray *users);
