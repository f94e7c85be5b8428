// A stencil is an instruction's behaviour as the C compiler compiled it: a function of its sources
// that the translator copies in line, less its return. It takes and gives values as C does, `sp`
// as floats and the rest as bits, and leaves R8 to R15 and XMM6 to XMM15 alone.
#pragma once

#include "lib/machine/isa.h"

typedef struct Stencil {
    void (*function)(void);
    const char *bytes; // NULL if it cannot be copied, and must be called
    uint32_t size;
} Stencil;

// The build makes these from stencils.c, with cut.c. A wide stencil does a host vector of so many
// bytes at a time. Only an instruction whose operands are all one size, and that the compiler
// vectorised, has one.
extern const Stencil scalar_stencils[OPCODE_COUNT], wide32_stencils[OPCODE_COUNT],
    wide64_stencils[OPCODE_COUNT];
