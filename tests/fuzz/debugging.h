// The debugger, on short runs of an image or a core.
#pragma once

#include "runtime/debugger/debugger.h"

enum { DEBUGGED_CYCLES = 400 };

typedef struct Debugged {
    const Image *image;
    Machine *machine;
} Debugged;

static inline Machine *load_debugged(void *context, const Observer *observer, const Image **image,
                                     Diagnostics *diagnostics) {
    Debugged *debugged = context;
    g_clear_pointer(&debugged->machine, machine_free);
    *image = debugged->image;
    MachineOptions options = {.threads = 1, .observer = observer};
    return debugged->machine = machine_new(*image, &options, diagnostics);
}

static inline Outcome run_debugged(void *context) {
    Machine *machine = ((Debugged *)context)->machine;
    return machine_run(machine, DEBUGGED_CYCLES - MIN(DEBUGGED_CYCLES, machine_clock(machine)));
}

static inline void explain_debugged(void *context, Diagnostics *diagnostics) {
    machine_explain(((Debugged *)context)->machine, diagnostics->text);
}

static inline bool print_no_symbol(G_GNUC_UNUSED void *context, const char *name,
                                   Diagnostics *diagnostics) {
    return diag_error(diagnostics, NO_SPAN, "there is no symbol %s", name);
}

// The script has a command on each line.
static inline void debug_image(const Image *image, const char *script) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GString) answers = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(script, "\n", 0);
    Debugged debugged = {image, NULL};
    Debuggee debuggee = {&debugged,        load_debugged,   run_debugged,
                         explain_debugged, print_no_symbol, false};
    Debugger *debugger = debugger_new(&debuggee, answers, diagnostics);
    for (char **line = lines; debugger && *line && debugger_execute(debugger, *line);) line++;
    debugger_free(debugger);
    g_clear_pointer(&debugged.machine, machine_free);
}
