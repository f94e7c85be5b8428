// Questions about where a thread can get to.
#pragma once

#include "runtime/machine/pe/program.h"

// Fills in each instruction's lookahead, which lets a router run ahead of a PE that may rewrite it.
void measure_lookahead(Program *program);

// The set of input queues that a task at this instruction may go on to read.
uint32_t queues_read_from(const Program *program, uint32_t instruction);
