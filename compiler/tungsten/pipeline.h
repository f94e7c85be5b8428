// The passes from a checked program to a listing, in their order.
#pragma once

#include "compiler/tungsten/ir/ir.h"

typedef enum PipelineResult { PIPELINE_DONE, PIPELINE_FAILED, PIPELINE_TOO_LARGE } PipelineResult;

// Appends the listing, or the IR if the options ask for a dump. Code that is too large is reported
// only if the module `optimises_size`, since the caller can otherwise try again.
PipelineResult run_pipeline(Module *module, GString *out);
