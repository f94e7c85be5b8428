// A built program and its live machine: the inside of libscheelite, which the `tungsten` command
// links directly so that its debugger and profiler can reach the machine.
#pragma once

#include "compiler/paint/paint.h"
#include "lib/npy.h"
#include "runtime/image/selection.h"
#include "runtime/machine/machine.h"

typedef struct Session {
    Image *image;
    Machine *machine;
    GPtrArray *listings; // of each kernel; empty when an image was opened
} Session;

// Builds a .w, .yeti or .paint file; any other is opened as an image or core.
Session *session_open(const char *path, const PaintOptions *paint, const MachineOptions *options,
                      Diagnostics *diagnostics);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

// A symbol, in the map's order.
Selection *session_select(const Session *session, const char *name, Diagnostics *diagnostics);

// The map's dimensions without `_word`; flat when several lines share the name.
Shape selection_shape(const Selection *selection);

bool session_read(Session *session, const Selection *selection, uint16_t *words,
                  Diagnostics *diagnostics);

// `numbers` holds one for each of the symbol's values. If any does not fit, nothing is written.
bool session_write(Session *session, const Selection *selection, NumberFormat format,
                   const void *numbers, Diagnostics *diagnostics);
