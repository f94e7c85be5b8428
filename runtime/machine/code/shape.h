// How a kernel's operands lie in memory, and so which of an instruction's kernels may be used.
#pragma once

#include "runtime/machine/code/kernels.h"

#include <glib.h>

// From `low` up to `high`.
typedef struct Range {
    int64_t low, high;
} Range;

static inline Range range_from(int64_t first, Range range) {
    return (Range){first + range.low, first + range.high};
}

// What is covered by doing the same `count` times, `step` apart.
static inline Range range_repeated(Range range, int64_t count, int64_t step) {
    int64_t distance = (count - 1) * step;
    return (Range){range.low + MIN(distance, 0), range.high + MAX(distance, 0)};
}

static inline bool ranges_overlap(Range a, Range b) { return a.low < b.high && b.low < a.high; }

// The bytes that an operand covers in the innermost `loops`, counted from its first element.
static inline Range shape_range(const Shape *shape, int position, int loops) {
    Range range = {0, shape->sizes[position]};
    for (int loop = 0; loop < loops; loop++)
        range = range_repeated(range, shape->counts[loop], shape->steps[loop][position]);
    return range;
}

// Whether a source keeps its distance from the destination.
static inline bool shape_in_step(const Shape *shape, int position) {
    bool in_step = true;
    for (int loop = 0; loop < shape->rank; loop++)
        in_step &= shape->steps[loop][position] == shape->steps[loop][0];
    return in_step;
}

// Whether loading a block of a source before storing one would change what either holds.
static inline bool blocks_would_differ(Range written, Range read, bool in_step) {
    int64_t ahead = written.low - read.low;
    return ranges_overlap(written, read) && (!in_step || (ahead > 0 && ahead < LARGEST_BLOCK));
}

// Whether each row of the destination is contiguous, and each source's is too, or else a scalar.
static inline bool shape_is_dense(const Shape *shape) {
    const int32_t *steps = shape->steps[0];
    bool dense = steps[0] == shape->sizes[0];
    for (int position = 1; position < OPERAND_COUNT; position++)
        dense &= !steps[position] || steps[position] == shape->sizes[position];
    return dense;
}

// The fastest kernel for long rows, if blocks would not differ.
static inline Kernel *kernel_for_blocks(const Kernels *kernels, const Shape *shape) {
    if (!shape_is_dense(shape)) return kernels->in_order;
    int scalar = 0;
    for (int position = 1; position < OPERAND_COUNT && shape->sizes[position]; position++) {
        if (shape->steps[0][position]) continue;
        if (scalar) return kernels->in_order;
        scalar = position;
    }
    return kernels->wide[scalar] ? kernels->wide[scalar] : kernels->in_order;
}
