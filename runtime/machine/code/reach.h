// Questions about where a thread can get to.
#pragma once

#include "runtime/machine/code/program.h"

// Fills in each instruction's lookahead, which lets a task wait for the rest of its gang.
void measure_lookahead(Program *program);

// Where a task is: its instruction, and the calls that it is inside, as far as its stack shows.
enum { MOST_CALLS_SEEN = 31 };
typedef struct Whereabouts {
    uint32_t kernel, instruction;
    uint16_t call_count, calls[MOST_CALLS_SEEN];
} Whereabouts;

// The set of input queues that such a task may go on to read.
uint32_t queues_read_from(const Program *program, const Whereabouts *from);
