// Translates a kernel's fast code to x86-64. It gives the same values and times as the interpreter,
// which is left whatever has no entry. docs/simulator-internals.md explains the design.
#pragma once

#include "runtime/machine/code/program.h"

// Sets program->enter and the micro-operations' entries, where that is worth it and the system
// allows it.
#ifdef HAVE_TRANSLATOR
void translate(Program *program, InlineTransferFor *transfer_for);
#else
#define translate(program, transfer_for) ((void)(program), (void)(transfer_for))
#endif
