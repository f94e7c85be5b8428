// A built program and its live machine: the inside of libscheelite, which the `tungsten` command
// links directly so that its debugger and profiler can reach the machine.
#pragma once

#include "compiler/paint/paint.h"
#include "runtime/data/host_state.h"
#include "runtime/data/symbol_data.h"

typedef struct Session {
    Image *image;
    Machine *machine;
    HostState *host;
    Memories memories;
    GPtrArray *listings; // of each kernel; empty when an image was opened
} Session;

// Builds a .w, .yeti or .paint file; any other is opened as an image or core.
Session *session_open(const char *path, const PaintOptions *paint, const MachineOptions *options,
                      Diagnostics *diagnostics);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

// Replaces the machine with a new one from the image.
bool session_restart(Session *session, const MachineOptions *options, Diagnostics *diagnostics);

// A symbol, in the map's order.
Selection *session_select(const Session *session, const char *name, Diagnostics *diagnostics);

// What a build with the word `remarks` said of its loops, calls and threads.
GStrv session_remarks(const Session *session);
