// The host loops behind a lone PE's vector instructions.
#pragma once

#include "lib/machine/isa.h"

#include <stddef.h>

// A nest of loops, innermost first. A row is one run of the innermost.
typedef struct Shape {
    uint8_t rank;
    uint8_t sizes[OPERAND_COUNT]; // of an element, in bytes; 0 for no operand
    uint32_t counts[MAX_RANK];
    int32_t steps[MAX_RANK][OPERAND_COUNT]; // in bytes; 0 for a scalar
} Shape;

// Returns false on division by zero.
typedef bool Kernel(const Shape *shape, char *d, const char *a, const char *b, const char *c);

// A wide kernel loads, then stores, at most LARGEST_BLOCK bytes of each operand at a time.
enum { WIDE_BYTES = 32, LARGEST_BLOCK = 2 * WIDE_BYTES, WIDE_LEAST_COUNT = 8 };

// In a row of this many bytes, it pays to do a few elements first that align the destination.
enum { LONG_ROW = 1024 };

typedef struct Kernels {
    Kernel *in_order; // element by element: any steps, any overlap
    // For dense operands, by the position of the one source that is a scalar in each row, or 0.
    // May be NULL.
    Kernel *wide[OPERAND_COUNT];
} Kernels;

extern const Kernels kernels_portable[OPCODE_COUNT], kernels_avx2[OPCODE_COUNT];
