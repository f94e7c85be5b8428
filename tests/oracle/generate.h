// Random kernels, with the notes of bench.h. They need no input, and leave every result in a
// file-level array. Most finish; none races or leaves an array, unless a note says so.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The same seed always gives the same text. Each statement has lines of its own.
GString *generate_kernel(guint32 seed, bool only_nests);
