// The files that the terms of the `paint` command ask for.
#pragma once

#include "compiler/paint/painting.h"
#include "lib/base/arguments.h"

// Refuses two outputs with one name, and any that is named like a source: after an error in the
// layout, there is no knowing which sources it would have read.
bool check_output_names(const Arguments *arguments, Diagnostics *diagnostics);

// Replaces none until all are written, so that a full disk cannot part an image from its map.
bool write_outputs(const Arguments *arguments, Painting *painting);

// After refused input.
void remove_outputs(const Arguments *arguments, const Painting *painting);
