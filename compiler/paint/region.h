// Regions: immutable trees, whose leaves are PEs. Subtrees are shared, and all live in one arena.
#pragma once

#include "compiler/paint/route.h"
#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"

// Half open.
typedef struct Box {
    int64_t left, top, right, bottom;
} Box;

static inline bool box_is_empty(Box box) { return box.right <= box.left; }
Box box_join(Box a, Box b);

// Takes (x, y) to (dx ± x, dy ± y).
typedef struct Transform {
    int64_t dx, dy;
    bool flip_x, flip_y;
} Transform;

Box box_transformed(Box box, Transform transform);
Transform transform_compose(Transform outer, Transform inner);

enum { UNPINNED = -1, BANK_COUNT = 2, BANK_COLORS = 5, FIRST_BANK_COLOR = 14 };

// All colors that are pinned to one number are one Color.
typedef struct Color {
    uint32_t id;      // in order of creation
    int pin;          // its number, or UNPINNED
    bool of_bank;     // it was asked for as a message bank's color
    const char *name; // the first variable that held it, or NULL
    Span span;

    // Colors that must have one number share this, as values share a virtual register. Its partner
    // is `virtual_color ^ 1`. Those below COLOR_COUNT are the hardware's numbers themselves.
    uint32_t virtual_color;
    bool paired;
} Color;

// A value for a kernel's parameter or socket. One of `text`, `color` and `geo` is set.
typedef struct KernelArgument {
    const char *key;
    Span span;
    const char *text;
    const Color *color;
    const char *geo;
} KernelArgument;

typedef struct Replication {
    const char *dimension; // NULL for the name of its direction
    uint32_t count;
    int64_t dx, dy;
    const int64_t *rows; // [count] in place of `dy`, when they are unevenly spaced

    // From arrayplace: [variable_count][count]. Without them, `@dimension` is the copy's index.
    uint32_t variable_count;
    const KernelArgument *const *variables;
    uint64_t binds; // those of its geo-variables that some code had used by the time it was made
} Replication;

typedef struct AttachedCode {
    const char *kernel;
    const char *path; // when the kernel is not to be searched for
    bool overlay;
    uint32_t argument_count;
    const KernelArgument *arguments;
    uint64_t geo_variables; // among the arguments, as a set of bits
} AttachedCode;

typedef enum RegionKind {
    REGION_TILE, // at the origin
    REGION_UNION,
    REGION_MOVE,
    REGION_REPLICATE,
    REGION_CODE,
    REGION_PAINT,
    REGION_NAME,
    REGION_COLORPAIR,
    REGION_MESSAGES,
    REGION_TERMINAL,
    REGION_TRANSPORT,
} RegionKind;

typedef struct Region {
    RegionKind kind;
    Span span;
    Box box;
    uint64_t free_variables;  // geo-variables that code within it uses, and needs a value for
    uint64_t bound_variables; // those that replications within it give every tile a value for
    const struct Region *code, *overlay; // one that covers a PE within it, or NULL
    uint32_t child_count;
    const struct Region *const *children;
    union {
        Transform move;
        Replication replication;
        AttachedCode attached;
        struct {
            const Color *color;
            const RoutePattern *pattern;
        } paint;
        struct {
            const char *name;
            const Color *color; // of a terminal
        } label;
        Color *pair[2];
        int bank;
        struct {
            const char *from, *to, *label;
        } transport;
    };
} Region;

// Copies `model` and `children`, and works out what follows from them.
const Region *region_new(Arena *arena, Region model, const Region *const *children, uint32_t count);

const char *replication_dimension(const Replication *replication);
