// A debugger with gdb's command names. It reads one command at a time and never prints.
#pragma once

#include "runtime/machine/observe.h"

// What is being debugged, as its owner provides it.
typedef struct Debuggee {
    void *context;
    // Makes a fresh machine that has this observer, in place of any earlier one.
    Machine *(*load)(void *context, const Observer *observer, const Image **image,
                     Diagnostics *diagnostics);
    Outcome (*run)(void *context);
    // After a run that cannot go on: explains it and gives its results.
    void (*finish)(void *context, Diagnostics *diagnostics);
    // Gives a symbol of the map, from all its PEs, as `--print` does.
    bool (*print)(void *context, const char *name, Diagnostics *diagnostics);
    bool traced; // a trace has chosen PEs to heed
} Debuggee;

typedef struct Debugger Debugger;

// Its answers are appended to `out`, and its errors to `diagnostics`. NULL if nothing could be
// loaded.
Debugger *debugger_new(const Debuggee *debuggee, GString *out, Diagnostics *diagnostics);
void debugger_free(Debugger *debugger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Debugger, debugger_free)

// False after `quit`.
bool debugger_execute(Debugger *debugger, const char *line);
