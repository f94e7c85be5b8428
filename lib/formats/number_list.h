// Numbers as they are typed on a command line: 1,2,3 or, as Python and NumPy print them, [1, 2],
// (1, 2) and [[1 2] [3 4]].
#pragma once

#include "lib/formats/npy.h"

// Whether the text is such a list, and not the name of a file, such as 1.bin.
bool is_number_list(const char *text);

// The text of each number, in order; or NULL if the brackets make no array.
GPtrArray *number_list_parse(const char *text, Shape *shape, Diagnostics *diagnostics);
