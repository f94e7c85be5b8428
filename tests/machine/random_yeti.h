// Random Yeti programs for one PE, and runs of them. YETI_SEEDS chooses the programs.
#pragma once

#include "runtime/machine/machine.h"

enum { USUAL_SEEDS = 300, DATA_WORDS = 4096, CYCLES = 60000 };

// Writes pe.yeti.
void write_random_program(int seed);

// A row of PEs that run pe.yeti, with only `words` of data. Beyond those, nothing is done in line
// or planned in advance.
Image *build_row(int pes, int words, const char *settings);

// Returns the core, and leaves the last `data` in place of the first.
GBytes *run_on_data(Machine *machine, int cycles, int stretches, uint16_t data[DATA_WORDS]);
