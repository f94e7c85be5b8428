// The text of the source lines that objects name, if their files are still as they were painted.
#pragma once

#include "lib/formats/image.h"

typedef struct Sources Sources;

// NULL if it cannot be read, or has changed.
Source *source_as_painted(const Image *image, const char *name);

Sources *sources_new(const Image *image);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

// The line, safe to print; or NULL if there is no such file or line. The caller frees it.
char *sources_line(Sources *sources, const char *file, uint32_t line);
