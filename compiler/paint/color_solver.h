// Numbers virtual colors so that those in a clique all differ. Virtual colors 2k and 2k + 1 get
// partners, and each below COLOR_COUNT gets itself.
#pragma once

#include "compiler/paint/interner.h"

#include <stdbool.h>

typedef struct ColorProblem {
    uint32_t virtual_count;
    const Interner *cliques; // each a list of distinct virtual colors
    const bool *switches;    // for each virtual color, whether it needs one of SWITCHING_COLORS
} ColorProblem;

typedef enum Verdict { SOLVED, IMPOSSIBLE, ABANDONED } Verdict;

// Fills in `numbers`, or else gives the clique that stood in the way most often.
Verdict solve_colors(const ColorProblem *problem, int8_t *numbers, uint32_t *hardest_clique);
