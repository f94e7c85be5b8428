// Visits a region tree from its root, without recursion: a generated layout may be very deep.
#pragma once

#include "compiler/paint/painting.h"

typedef struct Binding {
    const struct Binding *outer;
    const Argument *value; // its key is the geo-variable's name
} Binding;

typedef struct Attachment {
    const Region *region; // NULL when there is none
    const char *prefix;   // the names around it
} Attachment;

// What the regions around a region make of it.
typedef struct View {
    Transform transform;
    const Repeat *repeats;
    const Single *singles;
    const Binding *bindings;
    const char *prefix;
    Attachment code, overlay;
} View;

typedef struct Visit {
    const Region *region;
    View view;
    uint32_t site; // tiles are numbered in order, alike in each copy that is unrolled
    bool unrolled; // of a replication: its child is visited for each copy, not once for all
    uint32_t note; // the visitor's own, kept from `enter` to `leave`
} Visit;

// Each returns false to end the walk.
typedef struct Visitor {
    bool (*enter)(void *context, Visit *visit);
    bool (*leave)(void *context, Visit *visit);
    void *context;
} Visitor;

bool region_walk(Painting *painting, const Visitor *visitor);
