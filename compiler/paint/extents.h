// The lines of the map that belong to no kernel. `entries` is an array of MapEntry.
#pragma once

#include "compiler/paint/painting.h"

void map_extent(Arena *arena, GArray *entries, const Extent *extent);

// They go between the extents and the symbols, but give way to a symbol of the same name.
void map_registers(const Painting *painting, GArray *entries);
