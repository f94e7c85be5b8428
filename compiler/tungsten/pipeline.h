// The passes from a checked program to machine code, in their order.
#pragma once

#include "compiler/tungsten/back/back.h"

typedef enum PipelineResult { PIPELINE_DONE, PIPELINE_FAILED, PIPELINE_TOO_LARGE } PipelineResult;

// Gives the code, with its addresses; or stops after `last_pass`, if that is not NULL. Code that is
// too large is reported only if the module `optimises_size`, since the caller can else try again.
PipelineResult run_pipeline(Module *module, const char *last_pass, Assembly **assembly);
