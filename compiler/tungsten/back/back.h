// The back end: from the optimised IR to the text of a listing.
#pragma once

#include "compiler/tungsten/ir/ir.h"

#define REMARK_MARK "    // remark: " // at the start of a line of a listing

typedef struct Assembly Assembly; // freed with its module

// Chooses descriptors and instructions, over virtual registers. NULL after errors.
Assembly *select_instructions(Module *module);
// Folds loads, stores and transfers into the instructions that they serve.
void combine_instructions(Assembly *assembly);
// Reorders instructions so that fewer wait for the one before.
void schedule_instructions(Assembly *assembly);
void allocate_registers(Assembly *assembly);
// Strings each routine's blocks together with the jumps that are needed.
void lay_out_code(Assembly *assembly);
// Gives data, descriptors and code their addresses. False if they do not fit.
bool assign_addresses(Assembly *assembly);
void report_memory(const Assembly *assembly);
void remark_on_speeds(Assembly *assembly); // once it has its addresses
void emit_listing(GString *out, Assembly *assembly);

// False when the code alone is too large, so that further work on it would be in vain.
bool code_may_fit(Assembly *assembly);
