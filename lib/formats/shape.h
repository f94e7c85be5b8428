// The extents of an array on the host.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_NPY_RANK = 32 };

typedef struct Shape {
    int rank;
    size_t extents[MAX_NPY_RANK]; // outermost first
} Shape;

// As Python writes a tuple.
char *shape_text(const Shape *shape);

bool shapes_equal(const Shape *a, const Shape *b);

// Without its extents of 1.
Shape shape_squeezed(const Shape *shape);

// SIZE_MAX if that is too many to count.
size_t shape_bytes(const Shape *shape, size_t element_bytes);
