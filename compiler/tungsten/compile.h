// Tungsten source to Yeti text. Compilations share nothing, so threads can run them side by side.
#pragma once

#include "lib/diagnostics.h"

// One value for a `param` or a socket: a number, or `{.color=N,.bus=0}`.
typedef struct Setting {
    const char *name, *value;
    Span span; // where the user wrote it, or NO_SPAN
} Setting;

typedef struct CompileOptions {
    const Setting *settings;
    int setting_count;
    const char *const *library_paths; // NULL-terminated; the standard modules come after them
    const char *dump;                 // stop after this pass, and give the program as it is then
    bool unoptimised;
    bool check;      // compile in the run-time checks
    bool debug;      // keep variables readable
    bool remarks;    // say in the listing what became of each loop and call
    bool interleave; // show each source line above its instructions
    bool verify;     // check the IR after each pass

    // codeunion: a second kernel that shares the PE and its addresses, and starts with the first.
    // Each of the two takes those settings that it declares.
    const Source *overlay;

    GPtrArray
        *imports; // if not NULL, gains the path of each imported module; the caller frees them
} CompileOptions;

// Takes one of carbide's words (`check`, `opt=0`, ...) into the options. False if it is not one.
bool compile_option_parse(CompileOptions *options, const char *word);

// The passes that `dump` can name. The caller frees the list.
bool compile_has_pass(const char *name);
char *compile_pass_names(void);

// Returns NULL after errors.
GString *compile_tungsten(const Source *source, const CompileOptions *options,
                          Diagnostics *diagnostics);
