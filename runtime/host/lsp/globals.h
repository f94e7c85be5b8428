// What the make flow would give to the layouts of a folder, for one row of its test.rc.
#pragma once

#include "compiler/tungsten/options.h"
#include "lib/base/arena.h"

typedef struct Globals {
    GArray *settings; // of Setting; the value is NULL where only make could work it out
    const char *const *library_paths;
    GHashTable *unsaved;                // for source_open
    const struct PaintOptions *options; // those three, less the settings with no value
    bool is_complete;                   // no other name is a setting
    int row, row_count;                 // from 0; the count is 0 without a test.rc
} Globals;

// The files of a folder that this reads. NULL-terminated.
extern const char *const globals_files[];

Globals *globals_read(Arena *arena, const char *folder, int row, GHashTable *unsaved);

// The last of that name in an array of Setting, or NULL.
const Setting *setting_named(const GArray *settings, const char *name);

// Whether a name that a layout does not define may yet be given a value when it is built.
bool globals_leave_open(const Globals *globals, const char *name);
