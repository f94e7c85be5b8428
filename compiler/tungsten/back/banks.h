// What vector instructions lose to clashes in a bank, as the timing model has it.
#pragma once

#include "compiler/tungsten/ir/ir.h"
#include "lib/machine/timing.h"

// By storage id: the vector instructions that read it beside something else in memory, or NULL.
GPtrArray **find_bank_users(Module *module);

// The cycles of those of a storage's users all of whose sources have an address by now, and a
// little more the nearer its bank is to those that it may meet at run time.
double bank_cost(const Module *module, const Storage *storage, const GPtrArray *users);

// The operands of a vector instruction. False if a source has no address yet.
bool vector_accesses(const Module *module, const Value *value, Access accesses[OPERAND_COUNT]);
