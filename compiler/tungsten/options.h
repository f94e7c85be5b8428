// What a compilation is asked to do.
#pragma once

#include "lib/base/diagnostics.h"
#include "lib/formats/probe.h"

// One value for a `param` or a socket: a number, or `{.color=N,.bus=0}`.
typedef struct Setting {
    const char *name, *value;
    Span span; // where the user wrote it, or NO_SPAN
} Setting;

typedef enum Omission {
    OMIT_OPEN_EXTENTS = 1, // the first subscript of an array parameter whose callers differ
    OMIT_RACES = 2,
    OMIT_BOTH = OMIT_OPEN_EXTENTS | OMIT_RACES,
} Omission;

typedef enum Emission {
    EMIT_YETI,
    EMIT_TUNGSTEN, // with the nests rewritten
    EMIT_C,
} Emission;

typedef struct CompileOptions {
    const Setting *settings;
    int setting_count;
    const char *const *library_paths; // NULL-terminated; the standard modules come after them
    const char *dump;                 // stop after this pass, and give the program as it is then
    Emission emits;
    const char *c_prefix; // starts the C's public names; by default, the source's name does
    bool portable;        // warn of what the vendor's compiler may refuse, or compute differently
    bool unoptimised;
    bool keeps_nests; // leave out the loop-nest optimiser alone
    bool check;       // compile in the run-time checks
    unsigned omitted; // those of them that do not fit, as a set of Omission
    bool check_nan;   // fault at the first operation whose result is NaN
    bool debug;       // keep variables readable
    bool remarks;     // say in the listing what became of each loop and call
    bool interleave;  // show each source line above its instructions
    bool verify;      // check the IR after each pass

    const char *probes[MAX_PROBES]; // what follows each PROBE_WORD
    int probe_count;

    // codeunion: a second kernel that shares the PE and its addresses, and starts with the first.
    // Each of the two takes those settings that it declares.
    const Source *overlay;

    GHashTable *unsaved; // modules as an editor has them, for source_open

    // If not NULL, gains the path of each imported module. The caller frees them.
    GPtrArray *imports;
} CompileOptions;

static inline bool options_optimise(const CompileOptions *options) {
    return !options->unoptimised && !options->debug;
}
