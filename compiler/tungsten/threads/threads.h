// What `parallel`, background transfers and the teardown block become.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// Marks the storages that are `shared` and the takes and puts that are `contested`, and keeps
// IR_YIELD only in loops that poll or spin. No pass may move or merge memory accesses before this.
void find_sharing(Module *module);

// Under `check`, adds the watches for races. Needs find_sharing, and that no load is yet made
// where the source makes none.
bool check_races(Module *module);

// Makes each spawned routine a microthread, a task, or part of its parent; fills in the joins; and
// finds whether the module is `independent`. No pass may copy an IR_SPAWN before this.
bool allocate_threads(Module *module);
