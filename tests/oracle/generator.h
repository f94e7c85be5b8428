// What the files of the kernel generator share. Text is built in an arena, from the inside out.
#pragma once

#include "lib/base/arena.h"
#include "lib/machine/hardware.h"
#include "lib/machine/scalar.h"
#include "tests/oracle/bench.h"
#include "tests/oracle/generate.h"

enum { MOST_LINES = 70, MOST_DIMENSIONS = 3, MOST_PARAMETERS = 10, PALETTE_SIZE = 3 };

// A scalar or an array that is in scope. It may be a member: `r[` i `].m[` j `]`.
typedef struct Entity {
    ScalarType type;
    int rank;
    int extents[MOST_DIMENSIONS];
    const char *prefix, *joints[MOST_DIMENSIONS]; // each joint follows a subscript's bracket
    bool read_only;
    bool is_whole_array; // a plain name, which can be passed, overlaid or walked
    bool is_bounded;     // a read-only xp, known to lie in [least, most]
    int least, most;
} Entity;

typedef struct Routine {
    const char *name;
    bool has_result;
    bool is_pure; // writes nothing but its own locals
    ScalarType result;
    int parameter_count;
    Entity parameters[MOST_PARAMETERS];
    int cost, size; // roughly: statements run by a call, and written out by inlining it
} Routine;

// What may be generated where the text has got to.
typedef struct Surroundings {
    int depth;
    int trips;            // how often a statement here runs, at most
    guint first_writable; // entities before this one may only be read
    guint first_readable; // and those before this one not even that
    bool in_condition;
    const Routine *routine; // that a `return` would leave; NULL where there may be none
} Surroundings;

typedef struct Generator {
    Arena *arena;
    GRand *random;
    GString *out;
    GArray *entities;                   // of Entity, innermost last
    GArray *routines;                   // of Routine
    ScalarType palette[PALETTE_SIZE];   // the types that this kernel favours, so that they meet
    ScalarType socket_types[LOOPBACKS]; // ANY_TYPE for an untyped one
    uint32_t busy_sockets; // the set that the passage at hand has, or an endless thread
    uint32_t kept_sockets; // only the latter
    bool has_bystanders;   // threads that may be computing at any time
    int width, height;     // of the mesh
    Surroundings here;
    int names, fifos, pins, cost, size;
} Generator;

#define TEXT(...) arena_printf(generator->arena, __VA_ARGS__)
#define ONE_OF(...)                                                                                \
    (const char *[]){__VA_ARGS__}[below(generator, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

static inline int below(Generator *generator, int count) {
    return g_rand_int_range(generator->random, 0, count);
}
static inline int between(Generator *generator, int least, int most) {
    return least + below(generator, most - least + 1);
}
static inline bool percent(Generator *generator, int chance) {
    return below(generator, 100) < chance;
}

static inline const char *name_of(ScalarType type) { return scalar_info[type].name; }
static inline bool is_float(ScalarType type) { return scalar_info[type].is_float; }

// scope.c
void line(Generator *generator, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *fresh_name(Generator *generator, const char *stem);
ScalarType any_type(Generator *generator);
Entity plain_entity(const char *name, ScalarType type);
void add_entity(Generator *generator, Entity entity);
const char *dimensions_text(Generator *generator, const Entity *entity);

// Which entities will do. A type of ANY_TYPE matches all.
#define ANY_TYPE SCALAR_TYPE_COUNT
typedef struct Wish {
    ScalarType type;
    bool writable, array, scalar, whole_array, bounded;
} Wish;
// Recent entities are likelier. False if there is none.
bool pick_entity(Generator *generator, Wish wish, Entity *entity);

// A scope in braces: `open_scope` follows the line that holds the '{', and `close_scope` ends it.
typedef struct Scope {
    Surroundings outer;
    guint entities;
} Scope;
Scope open_scope(Generator *generator);
void leave_scope(Generator *generator, Scope scope); // without the brace
void close_scope(Generator *generator, Scope scope);

// Writes the line that holds the '{', and opens its scope.
Scope open_block(Generator *generator, const char *head);
// Until the scope ends, only what is declared in it can be used.
void hide_entities(Generator *generator);

// A `parallel` at file level. It may be repeated, or in a function that `close_parallel` calls.
typedef struct Parallel {
    Scope scope;
    const char *function; // or NULL
} Parallel;
Parallel open_parallel(Generator *generator);
// Comes before each branch, and at times puts the rest in a `parallel` of their own.
void begin_branch(Generator *generator);
void close_parallel(Generator *generator, Parallel parallel);

// expressions.c
const char *literal(Generator *generator, ScalarType type);
ScalarType any_integer(Generator *generator);
bool is_constant_text(const char *text);
// A subscript below `extent`. With `affine`, only the bounded entities take part.
const char *subscript(Generator *generator, int extent, bool affine);
const char *element(Generator *generator, const Entity *entity, bool affine);
const char *expression(Generator *generator, ScalarType type, int depth);
// An expression of elements and scalars of one type, such as a vector instruction could compute.
const char *vector_expression(Generator *generator, ScalarType type, int operators);
const char *product(Generator *generator, ScalarType type, const char *factor);
const char *condition(Generator *generator);
// A call of some routine that is affordable here; NULL if there is none.
const char *call(Generator *generator, bool needs_result);

// loops.c
const char *add_index(Generator *generator, int first, int extent);
// Declares an index with at most `extent` values, and gives its binder.
const char *binder(Generator *generator, int extent);
// Declares an index with exactly `count` values from 0, and gives its binder.
const char *counting_binder(Generator *generator, int count);
// Opens the braces of such a loop.
Scope open_rounds(Generator *generator, int rounds);
void loop_statement(Generator *generator);
void vector_statement(Generator *generator);
void while_statement(Generator *generator);

// statements.c
const char *initial_values(Generator *generator, const Entity *entity);
void declare_scalar(Generator *generator);
void statements(Generator *generator, int count);

// features.c. A passage uses one feature, at file level.
typedef void Passage(Generator *generator);
Entity new_array(Generator *generator, const char *stem, ScalarType type, int extent);
// Declares a new array of zeros, and leaves it to the caller to add.
Entity declare_zeros(Generator *generator, ScalarType type, int extent);
void declare_array(Generator *generator);
// Declares a cyclic walk over the array, and gives its name.
const char *declare_iterator(Generator *generator, const Entity *array);
void use_iterator(Generator *generator, const char *name, ScalarType type);
Passage alias, slide_window, records, walk_array, accumulated_sums, separate_branches,
    rounding_mode;

// generate.c: copies the scalars in scope to arrays
Passage publish_scalars;

// nests.c: a whole kernel
Passage textbook_nests;

// links.c. A link is a socket that leads back to its PE, or a FIFO.
typedef struct Link {
    const char *name;
    const char *in, *out; // its next value, and where to assign one
    bool is_socket;
} Link;
void declare_sockets(Generator *generator);
ScalarType link_type(Generator *generator);
bool has_links(const Generator *generator, int count);
Link link_named(Generator *generator, const char *name, ScalarType type);
// It is taken until the passage ends, and then must be empty, unless it is kept.
Link new_link(Generator *generator, ScalarType type);
void keep_links(Generator *generator);
const char *sending(Generator *generator, Link link, ScalarType type, const char *value);

// pipelines.c
void declare_mesh(Generator *generator);
Passage pipeline, pipeline_for_ever, cross_mesh;

// background.c. These start a thread that shares nothing with any other, and give its link.
Link start_source(Generator *generator, ScalarType type);
Link start_sink(Generator *generator, ScalarType type, int most_values);
Passage feed_sink;

// relays.c
Passage relay_in_parallel, relay_in_background, relay_for_ever, take_turns_by_polling;

// endings.c
Passage search_until_found, risk_deadlock, risk_fault;

// findings.c
Passage race, skirt_bounds, skirt_unwritten;

// extremes.c
Passage extreme_parameter, product_of_parameters, wide_bounds;

// placement.c
Passage overlap_pins, crowd_pins, fill_memory, move_into_free_memory, join_kernel;
