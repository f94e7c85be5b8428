// The front end: Tungsten source to a checked program.
#pragma once

#include "compiler/tungsten/front/program.h"
#include "compiler/tungsten/options.h"

// Parses, resolves and checks `source`, its imports and the options' overlay. The sources must
// outlive the program. Returns NULL after errors.
Program *program_from_source(const Source *source, const CompileOptions *options,
                             Diagnostics *diagnostics);

void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

// Appends the program in a form for people: what `dump=check` shows.
void program_print(GString *out, const Program *program);

extern const char *const front_passes[]; // their names, and then NULL
// The program after the pass that the options' `dump` names, which is one of those. NULL after
// errors.
GString *dump_front_pass(const Source *source, const CompileOptions *options,
                         Diagnostics *diagnostics);
