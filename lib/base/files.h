// Reading and replacing files, with failures reported by name.
#pragma once

#include "lib/base/diagnostics.h"

#include <stdio.h>

// The whole file, or NULL when it cannot be read or holds more than `limit` bytes.
GBytes *file_read(const char *path, size_t limit, Span wanted_at, Diagnostics *diagnostics);

// The same for large data: a regular file may be of any size.
GBytes *file_load(const char *path, Diagnostics *diagnostics);
// The same without a copy. The bytes change if the file does, so they are for brief use.
GBytes *file_map(const char *path, Diagnostics *diagnostics);

// An output that replaces its file only once it is whole. Devices and pipes are written directly.
typedef struct Output {
    FILE *stream;
    char *path, *temporary;
} Output;
bool output_open(Output *output, const char *path, Diagnostics *diagnostics);
// Each of these two ends the output. Abandoning one that is zeroed or has ended does nothing.
bool output_commit(Output *output, Diagnostics *diagnostics);
void output_abandon(Output *output);
// Tells whether all was written, but replaces nothing yet: for files that belong together.
bool output_close(Output *output, Diagnostics *diagnostics);

// Absolute, with no `.` or `..`. Links are not followed, and the file need not exist.
char *canonical_path(const char *path);

// In either case, as in ".csv".
bool has_extension(const char *path, const char *extension);

// Whether both exist, and are one file, by whatever links.
bool same_file(const char *first, const char *second);

// Refuses an output that would replace one of the NULL-terminated `sources`. `path` may be NULL.
bool check_not_a_source(const char *path, const char *const *sources, Diagnostics *diagnostics);

// Whether two outputs would be one file, so that the later would replace the earlier.
bool outputs_collide(const char *first, const char *second);

// Finds out, before long work and without opening it, whether an output can be made there.
bool check_output_writable(const char *path, Diagnostics *diagnostics);

bool file_write(const char *path, const void *data, size_t size, Diagnostics *diagnostics);

// After refused input: removes `path`, so that it cannot pass for this run's result, unless it is
// not a writable regular file, or is one of the NULL-terminated `inputs`. `path` may be NULL.
void remove_stale_output(const char *path, const char *const *inputs);

// The file of the running program, or NULL.
char *program_path(void);

// A path under the data folder (share/scheelite) that belongs to this build or installation.
char *data_path(const char *relative);
