// What the files of the C writer share.
//
// An expression becomes a C expression, after any statements that it needs first. Those keep the
// order of its effects, which C would not, and hold its waits.
#pragma once

#include "compiler/tungsten/c/write_c.h"
#include "compiler/tungsten/each.h"

// C expressions

typedef enum Precedence {
    CHOICE,
    LOGICAL_OR,
    LOGICAL_AND,
    COMPARISON,
    BITWISE, // and shifts; always in parentheses under another such operator
    ADDITIVE,
    MULTIPLICATIVE,
    UNARY,
    PRIMARY,
} Precedence;

typedef struct Bounds {
    int64_t least, most;
} Bounds;

typedef enum Constancy {
    VARIES,
    STABLE, // it gives the same value for as long as its names are in scope
    CONSTANT,
} Constancy;

// C computes 16-bit integers as `int`, so such a value is wrapped only where that would show.
typedef struct Code {
    const char *text;
    Precedence precedence;
    ScalarType type;
    Bounds bounds; // of an integer as C has it, which may be past those of its type
    bool is_int;   // its C type is `int`, though `type` is narrower
    bool has_effects;
    Constancy constancy;
    int depth;
} Code;

// Storage

// Variables that stand for the machine's registers are numbered after the program's own.
enum { REGISTER_VARIABLES = 3 };

typedef enum Access {
    ACCESS_OBJECT,  // a C object of its own type
    ACCESS_POINTER, // a pointer to its first number or record
    ACCESS_WORDS,   // a pointer to its first word
    ACCESS_ADDRESS, // one of the PE's addresses
} Access;

typedef struct Location {
    Access access;
    const char *text;
    Constancy constancy;
} Location;

// One C object: a variable, with all the others that share its words.
typedef struct Region {
    GPtrArray *variables;
    uint32_t words;
    int address;       // or UNSET. A local one gets its own each time that it is written out
    bool is_global;    // it exists once, whatever function declares it
    bool is_exported;  // some variable of it is
    bool is_addressed; // `.base` may reach it
} Region;

typedef struct VariableFacts {
    int assignments;
    bool is_initialised; // one of the assignments is part of its declaration
    bool is_captured;    // another thread than its own uses it
    const Stmt *thread;  // the branch or the background loop that declares it, or NULL
    Region *region;      // NULL for a parameter by reference
    uint32_t offset;     // in that
} VariableFacts;

// A variable, in the copy of its function that is being written.
typedef struct Meaning {
    Location location;
    int address;   // of its declared place, or UNSET
    Bounds bounds; // of a scalar
    bool holds_constant;
} Meaning;

// What running something may do, as a set.
enum {
    WAITS = 1,
    CHANGES = 2,   // something that outlasts the function that it is in
    TAKES = 4,     // the next element of a channel
    STORES = 8,    // anything at all
    HEARS = 16,    // it reads what another thread could write
    FAULTS = 32,   // or calls a function
    DETACHES = 64, // it starts a background thread
    RETURNS = 128,
    FIRST_SUM = 256, // it uses accumulator 0; the other three follow
    SUMS = 15 * FIRST_SUM,
};
typedef unsigned Effects;

// The text

typedef struct Line {
    int depth;
    Span span; // what it stands for, or NO_SPAN
    const char *text;
} Line;

// The C function that is being written.
typedef struct Body {
    GArray *lines;
    GHashTable *visible; // the local names in scope
    GPtrArray *names;    // the same, in order
    int depth, thread, awaits;
    const char *result; // points to where a function that waits leaves it
    bool is_resumable;
    bool counts_for_ever; // the statement is in an `[a, ∞)` loop
    bool falls_back;      // C cannot tell that it always returns a value
    bool persists;        // a wait may come while what is declared now is in scope
    Span span;            // of the statement at hand
} Body;

typedef struct Writer {
    Arena *arena;
    const Program *program;
    const Compiled *compiled;
    Diagnostics *diagnostics;
    const char *prefix;
    Body body;
    Span call; // the latest that the user's own source makes

    VariableFacts *facts;
    Effects *function_effects;
    GHashTable *effects;  // by statement
    GHashTable *rivalled; // the loops that may run in a branch of `parallel`
    GHashTable *captures; // by background loop: a list of the locals around it that it uses
    bool has_background, has_rebase, has_socket_streams;
    bool is_scheduled; // the kernel needs threads

    Meaning *meanings;
    const char **channel_names;
    GHashTable *global_names, *local_names;
    GHashTable *records;   // by Type: its C name, or NULL if C cannot lay it out
    GHashTable *functions; // by signature: the name of that copy
    GHashTable *needed;    // names from the prelude
    GHashTable *refused;   // by the text of the source
    GArray *located;       // what `.base` can reach
    int thread_count, resumable_count, socket_count, spare_address;
    bool sends, receives;
    const char *rounding_register;

    // The parts of the file, and of its fixed functions
    GString *types, *arrays, *table, *sockets, *statics, *preparation, *copying_in, *copying_out,
        *routines;
} Writer;

#define TEXT(...) arena_printf(writer->arena, __VA_ARGS__)

static inline const char *name_of_type(ScalarType type) { return scalar_info[type].name; }

// prelude.c
// Notes that the file uses this name from the prelude, and gives it back.
const char *need(Writer *writer, const char *name);
bool is_needed(const Writer *writer, const char *name);
void reserve_prelude_names(Writer *writer);
void append_prelude(GString *out, Writer *writer);

// names.c
const char *default_prefix(Arena *arena, const Source *source);
const char *member_name(Writer *writer, GHashTable *taken, const char *wanted);
const char *global_name(Writer *writer, const char *wanted); // with the prefix
const char *local_name(Writer *writer, const char *wanted);
const char *string_literal(Writer *writer, const char *text);

// lines.c
void say(Writer *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
// For a line that gives no instructions.
void say_aside(Writer *writer, const char *text);
// What is declared from `mark_names` to `forget_names` is then forgotten.
static inline guint mark_names(const Writer *writer) { return writer->body.names->len; }
void forget_names(Writer *writer, guint scope);
// Takes out the lines from number `first` on, so that they can be put under others.
GArray *cut_lines(Writer *writer, guint first);
void paste_lines(Writer *writer, const GArray *lines, int indent);
void append_lines(GString *out, Writer *writer, const GArray *lines);
// A string that names the line, for a fault.
const char *where(Writer *writer, Span span);
void refuse(Writer *writer, Span span, const char *what);

// code.c
Bounds type_bounds(ScalarType type);
static inline bool lies_within(Bounds inner, Bounds outer) {
    return inner.least >= outer.least && inner.most <= outer.most;
}
// Made of these operands. It has its type exactly, and any value of it.
Code code_of(ScalarType type, Precedence precedence, const char *text, const Code *operands,
             int count);
const char *text_of(Writer *writer, Code code, Precedence least);
Code infix(Writer *writer, ScalarType type, Code left, const char *op, Code right,
           Precedence precedence);
// Calls a function of the prelude. `last` is the text of any further arguments.
Code helper(Writer *writer, ScalarType type, const char *name, const Code *operands, int count,
            const char *last);
Code cast(Writer *writer, Code code, ScalarType type);
Code wrapped(Writer *writer, Code code);      // within its type's bounds
const char *typed(Writer *writer, Code code); // and of that type in C
Code constant_code(Writer *writer, ScalarType type, uint32_t bits);
Code reinterpreted(Writer *writer, Code code, ScalarType type); // as in a wavelet, if sizes differ
Code kept(Writer *writer, Code code); // in a variable, unless it is stable

// survey.c
void survey_kernel(Writer *writer);
Effects expr_effects(Writer *writer, const Expr *expr);
Effects statement_effects(Writer *writer, const Stmt *stmt);
Effects list_effects(Writer *writer, const Stmt *list);
// Whether a scalar keeps the first value that it gets.
bool is_fixed(const Writer *writer, const Variable *variable);
// If not, its branches can run one after another.
bool needs_threads(Writer *writer, const Stmt *parallel);
typedef enum Turns {
    TURNS_NONE,
    TURNS_EACH_ROUND, // the other threads must get a turn after each round
    TURNS_IDLE,       // and it does nothing but wait for them to change something
} Turns;
Turns turns_of(Writer *writer, const Stmt *loop);

// objects.c
// The C type of its numbers or records; NULL if C cannot lay it out.
const char *element_type(Writer *writer, const Type *type);
const char *const *member_names(Writer *writer, const Type *record);
// Declares `name` with these contents, or none if NULL. Gives false, and declares plain words,
// where C cannot say that in the type itself.
bool append_object(GString *out, Writer *writer, const Type *type, const char *name,
                   const uint16_t *initial);

// storage.c
void declare_globals(Writer *writer);
// `value` may be NULL. Gives the name.
const char *declare_c_scalar(Writer *writer, const char *type, const char *wanted, bool is_captured,
                             const char *value);
// Only for a variable that is a plain C scalar may there be a `value`.
void declare_variable(Writer *writer, const Variable *variable, const char *value);
bool is_c_scalar(const Writer *writer, const Variable *variable);
void append_locator(GString *out, Writer *writer);
// What these words hold that C does not have, or NULL.
const char *missing_register(int first, int words);
// Refuses the variable, if it lies on such a register.
void require_registers(Writer *writer, const Variable *variable, Span span);

// places.c
// With `settles`, the place stays the same whatever runs before it is used.
Location locate_place(Writer *writer, const Place *place, bool settles);
Location locate_words(Writer *writer, const Place *place, bool settles); // never an object
Location locate_argument(Writer *writer, const Place *place, const Variable *parameter,
                         bool settles);
bool subscripts_disturb(Writer *writer, const Place *place);
Location whole_words(Writer *writer, const Variable *variable);
Code place_offset(Writer *writer, const Place *place); // in words, from its variable's start
Code place_address(Writer *writer, const Place *place);
Location words_after(Writer *writer, Location first, Code offset);
Code load(Writer *writer, Location location, ScalarType type);
void store(Writer *writer, Location location, Code value);

// expressions.c
Code write_expr(Writer *writer, const Expr *expr);
// From left to right, and none with effects left in it. With `settles`, all are stable too.
void write_operands(Writer *writer, const Expr *const *exprs, int count, bool settles, Code *codes);
// Whether what comes before it must be evaluated first.
bool disturbs(Writer *writer, const Expr *expr);

// arithmetic.c: all but a select
Code write_operator(Writer *writer, const Expr *expr, const Code *operands);

// channels.c
void name_channels(Writer *writer, const Function *owner);
Code write_take(Writer *writer, const Expr *take);
Code write_descriptor(Writer *writer, const Expr *expr);
void write_put(Writer *writer, const Stmt *put); // or the binding of a stream
void write_reset(Writer *writer, const Channel *iterator);

// statements.c
void write_list(Writer *writer, const Stmt *first, const Stmt *end); // up to `end`

// routines.c
void await(Writer *writer, const char *awaited, const char *ready);
Code write_call(Writer *writer, const Expr *call); // only one that VARIES is still to be made
void write_parallel(Writer *writer, const Stmt *parallel);
void write_background(Writer *writer, const Stmt *loop);
void write_main(Writer *writer, const char *name);
