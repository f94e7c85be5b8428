// Shrinks a failing kernel until a person can read it.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef bool StillFails(const char *text, void *context);

// Drops lines and blocks, then simplifies what is in brackets, for as long as the kernel fails.
void reduce_kernel(GString *text, StillFails *still_fails, void *context);
