// What the files of the kernel generator share. Text is built in an arena, from the inside out.
#pragma once

#include "lib/arena.h"
#include "lib/hardware.h"
#include "lib/scalar.h"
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
    Surroundings here;
    int names, fifos, cost, size;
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

// expressions.c
const char *literal(Generator *generator, ScalarType type);
// A subscript below `extent`. With `affine`, only the bounded entities take part.
const char *subscript(Generator *generator, int extent, bool affine);
const char *element(Generator *generator, const Entity *entity, bool affine);
const char *expression(Generator *generator, ScalarType type, int depth);
// An expression of elements and scalars of one type, such as a vector instruction could compute.
const char *vector_expression(Generator *generator, ScalarType type, int operators);
const char *condition(Generator *generator);
// A call of some routine that is affordable here; NULL if there is none.
const char *call(Generator *generator, bool needs_result);

// loops.c
const char *add_index(Generator *generator, int first, int extent);
// Declares an index with at most `extent` values, and gives its binder.
const char *binder(Generator *generator, int extent);
void loop_statement(Generator *generator);
void vector_statement(Generator *generator);
void while_statement(Generator *generator);

// statements.c
const char *initial_values(Generator *generator, const Entity *entity);
void declare_scalar(Generator *generator);
void statements(Generator *generator, int count);

// features.c: each adds a passage at file level
Entity new_array(Generator *generator, const char *stem, ScalarType type, int extent);
void declare_array(Generator *generator);
void special_passage(Generator *generator);

// pipelines.c
void declare_sockets(Generator *generator);
void pipeline(Generator *generator);
