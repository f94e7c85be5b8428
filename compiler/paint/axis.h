// Sorts the columns (or the rows) of the fabric into classes: those that the same lattices cover.
#pragma once

#include "compiler/paint/painting.h"

typedef struct ClassList {
    uint32_t count;
    const uint16_t *classes;
} ClassList;

// Classes that are split further, by those on either side.
typedef struct FineClass {
    uint32_t before, own, after;
    uint32_t first; // coordinate
} FineClass;

typedef struct Axis {
    uint32_t class_count; // the last is what lies off the fabric
    ClassList *covered;   // for each of the plan's lattices
    uint32_t fine_count;
    FineClass *fine;
    uint32_t *fine_class; // for each coordinate
} Axis;

// Allocates from `scratch`.
bool axis_classify(Painting *painting, Arena *scratch, bool of_rows, Axis *axis);
