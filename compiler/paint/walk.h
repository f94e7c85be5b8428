// Visits a region tree from its root, without recursion: a generated layout may be very deep.
#pragma once

#include "compiler/paint/painting.h"

typedef struct GeoBinding {
    const struct GeoBinding *outer;
    const KernelArgument *value; // its key is the geo-variable's name
} GeoBinding;

typedef struct Attachment {
    const Region *region; // NULL when there is none
    const char *prefix;   // the names around it
} Attachment;

// What the regions around a region make of it.
typedef struct RegionContext {
    Transform transform;
    const Repeat *repeats;
    const Singleton *singletons;
    const GeoBinding *bindings;
    const char *prefix;
    Attachment code, overlay;
} RegionContext;

typedef struct RegionVisit {
    const Region *region;
    RegionContext view;
    uint32_t site;  // tiles are numbered in order, alike in each copy that is unrolled
    bool unrolled;  // of a replication: its child is visited for each copy, not once for all
    uint32_t saved; // the visitor's own, kept from `enter` to `leave`
} RegionVisit;

// Each returns false to end the walk.
typedef struct RegionVisitor {
    bool (*enter)(void *context, RegionVisit *visit);
    bool (*leave)(void *context, RegionVisit *visit);
    void *context;
} RegionVisitor;

bool region_walk(Painting *painting, const RegionVisitor *visitor);
