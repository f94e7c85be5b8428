// One layout on its way to an image, and the passes that take it there.
#pragma once

#include "compiler/paint/flat_layout.h"
#include "compiler/paint/limits.h"
#include "compiler/paint/paint.h"
#include "compiler/tungsten/compile.h"

// The marks that lie on a PE, by their indices in the flat layout, ascending.
typedef struct MarkSet {
    uint32_t count;
    const uint32_t *marks;
} MarkSet;

typedef struct ColorRoute {
    const Color *color;
    Route route;
    Span span; // of the first rule
} ColorRoute;

// One instance, or one over another, with its colors numbered: a kernel of the image.
typedef struct Unit {
    const KernelInstance *code, *overlay;
    uint32_t setting_count;
    Setting *settings;
    GString *yeti;
    GPtrArray *imports;
    GBytes *elf;
    Diagnostics *diagnostics;
} Unit;

// All the PEs that bear the same marks, and whose neighbours do too.
typedef struct TileClass {
    Point first;                          // by row, then column
    const MarkSet *around[PORT_COUNT];    // what lies beyond each port; at PORT_C, on the PE itself
    const KernelInstance *code, *overlay; // each may be NULL
    uint32_t message_colors;              // a set of numbers
    uint32_t route_count, arrival_count;
    const ColorRoute *routes;
    const Color *const *arrivals; // that neighbours send here
    int kernel;
} TileClass;

typedef struct Painting {
    Arena *arena;
    const PaintOptions *options;
    Diagnostics *diagnostics;
    CompileOptions compile_options;
    GHashTable *inputs; // the set of the paths of its sources
    GHashTable *misses; // and of those where one was looked for in vain
    int64_t work;

    GPtrArray *layout_files, *setting_texts; // of Source
    GHashTable *used_names;                  // the set of the names that those read
    GPtrArray *colors, *geo_variables;
    const Region *root;

    FlatLayout flat;
    GArray *tiles;   // of TileClass; the layout's grid indexes them until it has types of its own
    int8_t *numbers; // for each virtual color
    GArray *units;   // of Unit, in the order of the image's kernels
    Image *image;
} Painting;

Painting *painting_new(const PaintOptions *options, Diagnostics *diagnostics);
void painting_free(Painting *painting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Painting, painting_free)

void painting_add_input(Painting *painting, const char *path);

// Runs the passes below, in their order. Each returns false after errors.
bool painting_run(Painting *painting, const char *path);

bool evaluate_layout(Painting *painting, const char *path); // gives the root
bool flatten_regions(Painting *painting);                   // gives the flat layout
bool route_transports(Painting *painting);                  // adds marks and pairings
bool pair_colors(Painting *painting);                       // gives each color its virtual color
bool classify_pes(Painting *painting);                      // gives the tiles and the grid
bool resolve_tiles(Painting *painting);                     // gives each tile its code and routes
bool number_colors(Painting *painting);                     // gives the numbers
bool compile_kernels(Painting *painting);                   // gives the units and the kernels
void finish_layout(Painting *painting);                     // gives the layout its types
bool build_map(Painting *painting);

static inline int color_number(const Painting *painting, const Color *color) {
    return painting->numbers[color->virtual_color];
}

// Each as "NAME=VALUE".
char **unit_setting_words(const Unit *unit);
Object *unit_assemble(const Unit *unit, const GString *yeti, Diagnostics *diagnostics);

// For messages: "color 'east'", "color 5" or "the color of line 3".
const char *color_title(Painting *painting, const Color *color);

// Counts work that a hostile layout could multiply, and reports when there is too much.
bool painting_spend(Painting *painting, int64_t work);

// Joins the three, and counts the length as work. NULL when there is too much.
char *painting_join(Painting *painting, const char *prefix, const char *name, const char *suffix);

// Only the geo-variables that code has used so far have bits.
uint64_t geo_variable_bit(const Painting *painting, const char *name);
uint64_t variables_bound_by(const Painting *painting, const Replication *replication);

// Takes apart "KEY=TEXT".
bool setting_split(Painting *painting, const char *setting, KernelArgument *argument);

static inline bool is_kernel_path(const char *path) {
    return g_str_has_suffix(path, ".w") || g_str_has_suffix(path, ".yeti");
}

// Each gives a path to free, or reports and gives NULL.
char *find_include(Painting *painting, const char *name, Span wanted_at);
char *find_kernel(Painting *painting, const char *name, Span wanted_at);
