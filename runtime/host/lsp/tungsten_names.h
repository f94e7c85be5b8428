// What each name in a Tungsten kernel means, from its resolved and checked tree.
#pragma once

#include "compiler/tungsten/front/syntax.h"
#include "runtime/host/lsp/analysis.h"

typedef struct KernelSurvey {
    GHashTable *loop_lines; // the set of the lines of the analysed file where a loop starts
    GHashTable *unknown;    // the set of the Definitions of constants that have no value
} KernelSurvey;

// `overlay` may be NULL, and either tree may have had errors.
KernelSurvey index_kernel(Analysis *analysis, const Node *kernel, const Node *overlay);
