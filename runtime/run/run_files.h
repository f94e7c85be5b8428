// The files that one run reads and writes, checked together before anything is done to them.
#pragma once

#include "lib/base/diagnostics.h"

// An output may replace an input of its own kind: a core its image, or a result its data.
typedef enum FileKind { FILE_PROGRAM, FILE_DATA, FILE_FRAMES, FILE_REPORT } FileKind;

typedef struct RunFiles {
    GArray *inputs, *outputs;
} RunFiles;

RunFiles run_files_new(void);
void run_files_clear(RunFiles *files);

// The path is borrowed, and NULL adds nothing.
void run_files_read(RunFiles *files, const char *path, FileKind kind);
void run_files_write(RunFiles *files, const char *path, FileKind kind);

// Refuses an output that would replace a source, another output, or an input of another kind.
bool run_files_are_distinct(const RunFiles *files, Diagnostics *diagnostics);

// So that a long run is not lost to a misspelt folder.
bool run_files_are_writable(const RunFiles *files, Diagnostics *diagnostics);

// For refused input: removes the outputs of earlier runs.
void run_files_remove_stale(const RunFiles *files);
