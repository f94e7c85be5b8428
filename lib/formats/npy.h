// NumPy's .npy files, of booleans, integers and floats.
#pragma once

#include "lib/base/files.h"
#include "lib/machine/values.h"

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

static inline bool is_npy_path(const char *path) { return has_extension(path, ".npy"); }

// Refuses a name that promises a format which we neither read nor write, such as .npz.
bool is_data_path(const char *path, Diagnostics *diagnostics);

// The numbers, in C order and the host's byte order, whatever the file's; or NULL.
GBytes *npy_read(GBytes *file, const char *path, NumberFormat *format, Shape *shape,
                 Diagnostics *diagnostics);

// The numbers of a .npy file, known by its name or its first bytes; or the bytes of any other, with
// `*format` left alone and a rank of RAW_RANK. Refuses what looks like text, unless it is named as
// raw.
enum { RAW_RANK = -1 };
GBytes *array_read(const char *path, NumberFormat *format, Shape *shape, Diagnostics *diagnostics);

// What comes before the numbers in a .npy file, padded to at least `least` bytes.
GString *npy_header(NumberFormat format, const Shape *shape, size_t least);

// Writes a .npy file if the path ends so, and otherwise the bare numbers.
bool array_write(const char *path, NumberFormat format, const Shape *shape, const void *numbers,
                 Diagnostics *diagnostics);
