// What the files of the C writer share.
//
// An expression becomes a C expression, after any statements that it needs first. Those keep the
// order of its effects, which C would not, and hold its waits.
#pragma once

#include "compiler/tungsten/c/write_c.h"
#include "compiler/tungsten/each.h"

// C expressions

typedef enum CPrecedence {
    CHOICE,
    LOGICAL_OR,
    LOGICAL_AND,
    COMPARISON,
    BITWISE, // and shifts; always in parentheses under another such operator
    ADDITIVE,
    MULTIPLICATIVE,
    UNARY,
    PRIMARY,
} CPrecedence;

typedef struct CBounds {
    int64_t least, most;
} CBounds;

typedef enum Constancy {
    VARIES,
    STABLE, // it gives the same value for as long as its names are in scope
    CONSTANT,
} Constancy;

// C computes 16-bit integers as `int`, so such a value is wrapped only where that would show.
typedef struct CExpr {
    const char *text;
    CPrecedence precedence;
    ScalarType type;
    CBounds bounds; // of an integer as C has it, which may be past those of its type
    bool is_int;    // its C type is `int`, though `type` is narrower
    bool has_effects;
    Constancy constancy;
    int depth;
} CExpr;

// Storage

// Variables that stand for the machine's registers are numbered after the program's own.
enum { REGISTER_VARIABLES = 3 };

typedef enum CAccess {
    ACCESS_OBJECT,  // a C object of its own type
    ACCESS_POINTER, // a pointer to its first number or record
    ACCESS_WORDS,   // a pointer to its first word
    ACCESS_ADDRESS, // one of the PE's addresses
} CAccess;

typedef struct CLocation {
    CAccess access;
    const char *text;
    Constancy constancy;
} CLocation;

// One C object: a variable, with all the others that share its words.
typedef struct CObject {
    GPtrArray *variables;
    uint32_t words;
    int address;       // or UNSET. A local one gets its own each time that it is written out
    bool is_global;    // it exists once, whatever function declares it
    bool is_exported;  // some variable of it is
    bool is_addressed; // `.base` may reach it
} CObject;

typedef struct VariableUse {
    int assignments;
    bool is_initialised; // one of the assignments is part of its declaration
    bool is_captured;    // another thread than its own uses it
    const Stmt *thread;  // the branch or the background loop that declares it, or NULL
    CObject *object;     // NULL for a parameter by reference
    uint32_t offset;     // in that object
} VariableUse;

// A variable, in the copy of its function that is being written.
typedef struct CVariable {
    CLocation location;
    int address;    // of its declared place, or UNSET
    CBounds bounds; // of a scalar
    bool holds_constant;
} CVariable;

// What running a statement or an expression may do, as a set.
enum {
    WAITS = 1,
    WRITES_OUTSIDE = 2, // something that outlasts the function that it is in
    TAKES = 4,          // the next element of a channel
    STORES = 8,         // anything at all
    READS_SHARED = 16,  // it reads what another thread could write
    FAULTS = 32,        // or calls a function
    DETACHES = 64,      // it starts a background thread
    RETURNS = 128,
    FIRST_ACCUMULATOR = 256, // it uses accumulator 0; the other three follow
    ANY_ACCUMULATOR = 15 * FIRST_ACCUMULATOR,
};
typedef unsigned Effects;

// The text

typedef struct CLine {
    int depth;
    Span span; // what it stands for, or NO_SPAN
    const char *text;
} CLine;

// The C function that is being written.
typedef struct CFunction {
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
} CFunction;

typedef struct CWriter {
    Arena *arena;
    const Program *program;
    const Compiled *compiled;
    Diagnostics *diagnostics;
    const char *prefix;
    CFunction body;
    Span call; // the latest that the user's own source makes

    VariableUse *facts;
    Effects *function_effects;
    GHashTable *effects;    // by statement
    GHashTable *concurrent; // the loops that may run in a branch of `parallel`
    GHashTable *captures;   // by background loop: a list of the locals around it that it uses
    bool has_background, has_rebase, has_socket_streams;
    bool is_scheduled; // the kernel needs threads

    CVariable *c_variables;
    const char **channel_names;
    GHashTable *global_names, *local_names;
    GHashTable *records;   // by Type: its C name, or NULL if C cannot lay it out
    GHashTable *functions; // by signature: the name of that copy
    GHashTable *needed;    // names from the prelude
    GHashTable *refused;   // by the text of the source
    GArray *addressed;     // what `.base` can reach
    int thread_count, resumable_count, socket_count, spare_address;
    bool sends, receives;
    const char *rounding_register;

    // The parts of the file, and of its fixed functions
    GString *types, *arrays, *table, *sockets, *statics, *preparation, *copying_in, *copying_out,
        *routines;
} CWriter;

#define TEXT(...) arena_printf(writer->arena, __VA_ARGS__)

static inline const char *name_of_type(ScalarType type) { return scalar_info[type].name; }

// prelude.c
// Notes that the file uses this name from the prelude, and gives it back.
const char *use_prelude(CWriter *writer, const char *name);
bool uses_prelude(const CWriter *writer, const char *name);
void reserve_prelude_names(CWriter *writer);
void append_prelude(GString *out, CWriter *writer);

// names.c
const char *default_prefix(Arena *arena, const Source *source);
const char *member_name(CWriter *writer, GHashTable *taken, const char *wanted);
const char *global_name(CWriter *writer, const char *wanted); // with the prefix
const char *local_name(CWriter *writer, const char *wanted);
const char *string_literal(CWriter *writer, const char *text);

// lines.c
void emit_line(CWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
// For a line such as a closing brace, which stands for no line of the kernel.
void emit_spanless_line(CWriter *writer, const char *text);
// What is declared from `mark_names` to `forget_names` is then forgotten.
static inline guint mark_names(const CWriter *writer) { return writer->body.names->len; }
void forget_names(CWriter *writer, guint scope);
// Takes out the lines from number `first` on, so that they can be put under others.
GArray *cut_lines(CWriter *writer, guint first);
void paste_lines(CWriter *writer, const GArray *lines, int indent);
void append_lines(GString *out, CWriter *writer, const GArray *lines);
// A string that names the line, for a fault.
const char *fault_site(CWriter *writer, Span span);
void refuse_in_c(CWriter *writer, Span span, const char *what);

// c_expr.c
CBounds type_bounds(ScalarType type);
static inline bool lies_within(CBounds inner, CBounds outer) {
    return inner.least >= outer.least && inner.most <= outer.most;
}
// Made of these operands. It has its type exactly, and any value of it.
CExpr c_expr(ScalarType type, CPrecedence precedence, const char *text, const CExpr *operands,
             int count);
const char *text_of(CWriter *writer, CExpr code, CPrecedence least);
CExpr infix(CWriter *writer, ScalarType type, CExpr left, const char *op, CExpr right,
            CPrecedence precedence);
// Calls a function of the prelude. `last` is the text of any further arguments.
CExpr prelude_call(CWriter *writer, ScalarType type, const char *name, const CExpr *operands,
                   int count, const char *last);
CExpr cast(CWriter *writer, CExpr code, ScalarType type);
CExpr wrapped(CWriter *writer, CExpr code);     // within its type's bounds
const char *typed(CWriter *writer, CExpr code); // and of that type in C
CExpr c_constant(CWriter *writer, ScalarType type, uint32_t bits);
CExpr reinterpreted(CWriter *writer, CExpr code,
                    ScalarType type);          // as in a wavelet, if sizes differ
CExpr stabilised(CWriter *writer, CExpr code); // in a variable, unless it is stable

// survey.c
void survey_kernel(CWriter *writer);
Effects expr_effects(CWriter *writer, const Expr *expr);
Effects statement_effects(CWriter *writer, const Stmt *stmt);
// Whether a scalar keeps the first value that it gets.
bool is_fixed(const CWriter *writer, const Variable *variable);
// If not, its branches can run one after another.
bool needs_threads(CWriter *writer, const Stmt *parallel);
typedef enum Yielding {
    YIELD_NEVER,
    YIELD_EACH_TRIP, // the other threads must get a turn after each trip
    YIELD_IDLE,      // and it does nothing but wait for them to change something
} Yielding;
Yielding loop_yielding(CWriter *writer, const Stmt *loop);

// types.c
// The C type of its numbers or records; NULL if C cannot lay it out.
const char *element_type(CWriter *writer, const Type *type);
const char *const *member_names(CWriter *writer, const Type *record);
// Declares `name` with these contents, or none if NULL. Gives false, and declares plain words,
// where C cannot say that in the type itself.
bool append_object(GString *out, CWriter *writer, const Type *type, const char *name,
                   const uint16_t *initial);

// storage.c
void declare_globals(CWriter *writer);
// `value` may be NULL. Gives the name.
const char *declare_c_scalar(CWriter *writer, const char *type, const char *wanted,
                             bool is_captured, const char *value);
// Only for a variable that is a plain C scalar may there be a `value`.
void declare_variable(CWriter *writer, const Variable *variable, const char *value);
bool is_c_scalar(const CWriter *writer, const Variable *variable);
void append_locator(GString *out, CWriter *writer);
// What these words hold that C does not have, or NULL.
const char *missing_register(int first, int words);
// Refuses the variable, if it lies on such a register.
void require_registers(CWriter *writer, const Variable *variable, Span span);

// places.c
// A stable location stays the same whatever runs before it is used.
CLocation locate_place(CWriter *writer, const Place *place, bool must_be_stable);
CLocation locate_words(CWriter *writer, const Place *place, bool must_be_stable); // never an object
CLocation locate_argument(CWriter *writer, const Place *place, const Variable *parameter,
                          bool must_be_stable);
bool subscripts_are_sequenced(CWriter *writer, const Place *place);
CLocation whole_words(CWriter *writer, const Variable *variable);
CExpr place_offset(CWriter *writer, const Place *place); // in words, from its variable's start
CExpr place_address(CWriter *writer, const Place *place);
CLocation words_after(CWriter *writer, CLocation first, CExpr offset);
CExpr write_load(CWriter *writer, CLocation location, ScalarType type);
void write_store(CWriter *writer, CLocation location, CExpr value);

// expressions.c
CExpr write_expr(CWriter *writer, const Expr *expr);
// From left to right, and none with effects left in it. With `must_be_stable`, all are stable too.
void write_operands(CWriter *writer, const Expr *const *exprs, int count, bool must_be_stable,
                    CExpr *codes);
// Whether the operands to its left must be evaluated before it.
bool is_sequenced(CWriter *writer, const Expr *expr);

// arithmetic.c: all but a select
CExpr write_operator(CWriter *writer, const Expr *expr, const CExpr *operands);

// channels.c
void name_channels(CWriter *writer, const Function *owner);
CExpr write_take(CWriter *writer, const Expr *take);
CExpr write_descriptor(CWriter *writer, const Expr *expr);
void write_put(CWriter *writer, const Stmt *put); // or the binding of a stream
void write_reset(CWriter *writer, const Channel *iterator);

// statements.c
void write_list(CWriter *writer, const Stmt *first, const Stmt *end); // up to `end`

// functions.c
void await(CWriter *writer, const char *awaited, const char *ready);
CExpr write_call(CWriter *writer, const Expr *call); // only one that VARIES is still to be made
void write_parallel(CWriter *writer, const Stmt *parallel);
void write_background(CWriter *writer, const Stmt *loop);
void write_main(CWriter *writer, const char *name);
