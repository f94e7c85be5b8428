// The text of the source lines that objects name, read from the files as they are now.
#pragma once

#include "lib/object.h"

typedef struct Sources Sources;

Sources *sources_new(void);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

// The line, safe to print; or NULL if there is no such file or line. The caller frees it.
char *sources_line(Sources *sources, const char *file, uint32_t line);
