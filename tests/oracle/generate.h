// Random kernels that are valid, end, and stay inside their arrays. They need no input, and leave
// every result in a file-level array.
#pragma once

#include <glib.h>

// The same seed always gives the same text. Each statement has lines of its own.
GString *generate_kernel(guint32 seed);
