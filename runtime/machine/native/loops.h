// Translates a run of sweeps of one shape to a single loop, in which a result that a later sweep
// reads stays in a host register.
#pragma once

#include "runtime/machine/native/x86.h"
#include "runtime/machine/pe/program.h"

// Whether uops[taken] can join the loop of those before it.
bool loop_can_take(const Uop *uops, uint32_t taken);

// It uses all the registers that shadows do.
void translate_loop(HostCode *code, const Program *program, const Uop *uops, uint32_t count);
