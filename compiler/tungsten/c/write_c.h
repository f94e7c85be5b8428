// `emit=c`: the checked program as one file of C11, which gives the simulator's bits.
#pragma once

#include "compiler/tungsten/front/program.h"

// What the C takes over from the compiled kernel.
typedef struct Compiled {
    const Source *source;
    const int *addresses;  // by variable, so that `.base` means the same; UNSET for one with none
    bool rounding_unknown; // floats may not round to nearest
} Compiled;

// `prefix` starts the file's public names; if NULL, the source's name does. False after errors.
bool write_c(GString *out, const Program *program, const Compiled *compiled, const char *prefix,
             Diagnostics *diagnostics);
