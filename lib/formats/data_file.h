// Binary data files, .npy or raw, told apart by their names and first bytes.
#pragma once

#include "lib/formats/npy.h"

// Refuses a name that promises a format which we neither read nor write, such as .npz.
bool check_data_extension(const char *path, Diagnostics *diagnostics);

// The numbers of a .npy file, known by its name or its first bytes; or the bytes of any other, with
// `*format` left alone and a rank of RAW_RANK. Refuses what looks like text, unless it is named as
// raw.
enum { RAW_RANK = -1 };
GBytes *array_read(const char *path, NumberFormat *format, Shape *shape, Diagnostics *diagnostics);

// Writes a .npy file if the path ends so, and otherwise the bare numbers.
bool array_write(const char *path, NumberFormat format, const Shape *shape, const void *numbers,
                 Diagnostics *diagnostics);
