// NumPy's .npy files, of booleans, integers and floats.
#pragma once

#include "lib/base/files.h"
#include "lib/formats/shape.h"
#include "lib/machine/values.h"

static inline bool is_npy_path(const char *path) { return has_extension(path, ".npy"); }
bool has_npy_magic(const void *data, size_t size);

// The numbers, in C order and the host's byte order, whatever the file's; or NULL.
GBytes *npy_read(GBytes *file, const char *path, NumberFormat *format, Shape *shape,
                 Diagnostics *diagnostics);

// What comes before the numbers in a .npy file, padded to at least `least` bytes.
GString *npy_header(NumberFormat format, const Shape *shape, size_t least);
