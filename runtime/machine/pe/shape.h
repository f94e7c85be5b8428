// How a kernel's operands lie in memory, and so which of an instruction's kernels may be used.
#pragma once

#include "runtime/machine/pe/kernels.h"

#include <glib.h>

// The byte offsets from `low` up to `high`.
typedef struct Range {
    int64_t low, high;
} Range;

static inline bool range_holds(Range range, int64_t offset) {
    return (uint64_t)(offset - range.low) < (uint64_t)(range.high - range.low);
}

// What an operand covers, counted from its first element.
static inline Range shape_range(const Shape *shape, int position) {
    int64_t along = (int64_t)(shape->count - 1) * shape->steps[position];
    int64_t down = (int64_t)(shape->rows - 1) * shape->row_steps[position];
    return (Range){MIN(along, 0) + MIN(down, 0),
                   MAX(along, 0) + MAX(down, 0) + shape->sizes[position]};
}

// The distances from the start of `second` to that of `first` at which the two would overlap.
static inline Range ranges_overlap_at(Range first, Range second) {
    return (Range){second.low - first.high + 1, second.high - first.low};
}

// The distances from a source to the destination at which loading a block before storing one
// would change what either holds.
static inline Range shape_hazard(const Shape *shape, int position) {
    if (!shape->sizes[position]) return (Range){0};
    bool in_step = shape->steps[position] == shape->steps[0] &&
                   (shape->rows == 1 || shape->row_steps[position] == shape->row_steps[0]);
    if (in_step) return (Range){1, MIN(LARGEST_BLOCK, (int64_t)shape->count * shape->sizes[0])};
    return ranges_overlap_at(shape_range(shape, 0), shape_range(shape, position));
}

// Whether each row of the destination is contiguous, and each source is so too, or else a scalar.
static inline bool shape_is_dense(const Shape *shape) {
    bool dense = shape->steps[0] == shape->sizes[0];
    for (int position = 1; position < OPERAND_COUNT; position++)
        dense &= !shape->steps[position] || shape->steps[position] == shape->sizes[position];
    return dense;
}

// The fastest kernel for operands that are clear of the hazards.
static inline Kernel *kernel_for_blocks(const Kernels *kernels, const Shape *shape) {
    if (shape->count < WIDE_LEAST_COUNT || !shape_is_dense(shape)) return kernels->in_order;
    int scalar = 0;
    for (int position = 1; position < OPERAND_COUNT && shape->sizes[position]; position++) {
        if (shape->steps[position]) continue;
        if (scalar) return kernels->in_order;
        scalar = position;
    }
    return kernels->wide[scalar] ? kernels->wide[scalar] : kernels->in_order;
}

static inline Kernel *kernel_choose(const Kernels *kernels, const Shape *shape,
                                    char *const operands[OPERAND_COUNT]) {
    if (shape->count * shape->rows < 2 * WIDE_LEAST_COUNT) return kernels->in_order;
    for (int position = 1; position < OPERAND_COUNT; position++)
        if (range_holds(shape_hazard(shape, position),
                        (intptr_t)operands[0] - (intptr_t)operands[position]))
            return kernels->in_order;
    return kernel_for_blocks(kernels, shape);
}
