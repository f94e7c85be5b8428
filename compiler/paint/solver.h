// Numbers channels so that those in a clique all differ. Channels 2k and 2k + 1 get partners, and
// each below COLOR_COUNT gets itself.
#pragma once

#include "compiler/paint/numbering.h"

#include <stdbool.h>

typedef struct ColorProblem {
    uint32_t channel_count;
    const Numbering *cliques; // each a list of distinct channels
    const bool *switches;     // for each channel, whether it needs one of SWITCHING_COLORS
} ColorProblem;

typedef enum Verdict { SOLVED, IMPOSSIBLE, ABANDONED } Verdict;

// Fills in `numbers`, or else gives the clique that stood in the way most often.
Verdict solve_colors(const ColorProblem *problem, int8_t *numbers, uint32_t *hardest_clique);
