// A region tree, flattened: what is marked on which lattices of PEs, in the fabric's coordinates.
#pragma once

#include "compiler/paint/region.h"

// A replication of two copies or more, and those around it.
typedef struct Repeat {
    const struct Repeat *outer;
    int depth; // 1 for the outermost
    const char *name;
    uint32_t count;
    int32_t dx, dy;
    bool unrolled; // each copy has lattices of its own; always so for a diagonal
    bool uneven;   // no step describes the copies
} Repeat;

// A replication that makes one copy, and the others of that kind around it.
typedef struct Singleton {
    const struct Singleton *outer;
    int count;   // with those
    int repeats; // how many lie around it
    const char *name;
} Singleton;

// A PE, and its copies under each repeat that is not unrolled: some columns times some rows.
typedef struct Lattice {
    int32_t x, y;
    const Repeat *repeats; // the innermost
} Lattice;

typedef struct Point {
    int32_t x, y;
} Point;

// Saturates, as copies may overlap.
uint32_t lattice_size(Lattice lattice);
// In the order of replication: the outermost varies slowest.
Point lattice_point(Lattice lattice, uint32_t index);
// The box of all the copies of `box`.
Box box_repeated(Box box, const Repeat *repeats);

// A kernel's source with its arguments, none of them a geo-variable. Equal ones are one
// KernelInstance.
typedef struct KernelInstance {
    const char *name, *path;
    Span span;
    uint32_t argument_count;
    const KernelArgument *arguments;
} KernelInstance;

// There may be no instance.
static inline uint32_t argument_count(const KernelInstance *instance) {
    return instance ? instance->argument_count : 0;
}

typedef enum MarkKind {
    MARK_CODE,
    MARK_OVERLAY,
    MARK_ROUTE,
    MARK_EDGE, // a side of each copy of a route's region, to tell apart copies that touch
    MARK_MESSAGES,
} MarkKind;

typedef struct Mark {
    MarkKind kind;
    Span span;
    uint32_t first, count; // of the flat layout's lattices
    union {
        const KernelInstance *instance;
        struct {
            const Color *color;
            RoutePattern pattern;
        } route;
        struct {
            uint32_t of; // the route's mark
            Port side;
        } edge;
        int bank;
    };
} Mark;

// The copies that an unrolled repeat makes of one placement share its site.
typedef struct Placement {
    uint32_t site;
    bool overlay;
    const char *prefix;
    Lattice lattice;
    const Singleton *singletons;
} Placement;

// All the regions that bear one name.
typedef struct NamedRegion {
    const char *name; // with its last '.'
    Box box;
    uint32_t lattice_count;
    Lattice lattice; // if it is the only one
} NamedRegion;

typedef struct Terminal {
    const char *path;
    const Color *color;
    Span span;
    uint32_t first, count; // of the flat layout's lattices
} Terminal;

typedef struct Transport {
    const Region *region;
    const char *prefix;
} Transport;

typedef struct Pairing {
    const Color *colors[2];
    Span span;
} Pairing;

// Each is an array of the type that it is named for.
typedef struct FlatLayout {
    GArray *lattices, *marks, *placements, *named_regions, *terminals, *transports, *pairings;
} FlatLayout;

static inline const Mark *flat_mark(const FlatLayout *flat, uint32_t index) {
    return &g_array_index(flat->marks, Mark, index);
}
