// The checked program: a typed tree with every quirk of the language made explicit.
//
// What holds throughout:
// - Names are resolved, and `param`, `const`, `let` and `typedef` are gone. Whatever folds by C's
//   rules has been folded, so every operator that is left follows the run-time rules.
// - Operands have exactly the types that their node asks for; each conversion is a node.
// - Evaluation goes left to right. An assignment evaluates its destination's subscripts, then its
//   value, and then stores.
// - Nodes never change once made. An expression or a place without effects may be shared.
// - The tree is at most a few times MAX_NESTING deep, so it may be walked by recursion.
#pragma once

#include "compiler/tungsten/front/operators.h"
#include "compiler/tungsten/front/types.h"
#include "lib/machine/hardware.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Function Function;

enum { MAX_NESTING = 1000, UNSET = -1 };

// Variables

// Storage is static, as nothing recurses. A file-level variable starts as its `initial` words and
// then zeros. What any other holds before it is written is unspecified, unless it has `initial`.
typedef struct Variable {
    const char *name; // not unique; one that the front end made up holds a '.'
    Span span;
    const Type *type;
    int id;                // its index in the program's `variables`
    const Function *owner; // NULL outside functions

    // A `param` or `const`, for the debugger alone: it has no storage, only `bits`.
    bool is_constant;
    uint32_t bits;

    bool file_level;
    bool exported;      // a file-level array, record or pinned scalar: the host can reach it
    bool by_reference;  // an array or record parameter: it stands for the caller's place
    bool written;       // named as a destination, or passed to a parameter that is written
    bool rebased;       // some statement assigns its `.base`: volatile, and may alias anything
    bool address_taken; // its `.base` is read or it is overlaid, so even a scalar lives in memory
    bool is_scratch;    // an array of the loop optimiser's, which holds nothing between nests
    bool is_recorded;   // a scalar that is exported to be recorded: each value goes to memory
    bool base_is_read;  // so another array may be moved onto it

    int address;                     // from `address(k)`, which makes it volatile; or UNSET
    const struct Variable *overlays; // from `address(&v)`: the root, which overlays nothing
    int bank;                        // or UNSET
    int accumulator; // the `dot.id` that this `sp` scalar stands for, or UNSET. See EXPR_SEQUENCE

    uint32_t initial_words; // set by the image, before the program starts
    const uint16_t *initial;
} Variable;

// The variable that has the words: itself, unless it overlays another.
static inline const Variable *variable_root(const Variable *variable) {
    return variable->overlays ? variable->overlays : variable;
}

static inline bool has_runtime_address(const Variable *variable) {
    return variable->rebased || variable->by_reference;
}

// Whether it is a scalar that only its own name can reach.
static inline bool is_plain_scalar(const Variable *variable) {
    return variable->type->kind == TYPE_SCALAR && !variable->address_taken &&
           variable->address == UNSET;
}

typedef struct Subscript {
    const Expr *index; // xp or u16
    uint32_t stride;   // in words
    uint32_t extent;   // 0 when it is not known
} Subscript;

// The words at `variable + offset + sum of index * stride`, wrapping at 16 bits. A constant
// subscript that is in range is already part of the offset. A whole scalar has neither.
typedef struct Place {
    const Variable *variable;
    const Type *type;
    uint32_t offset;
    int subscript_count;
    const Subscript *subscripts; // outermost first
} Place;

// Channels: all that is read or written as `name[]`

typedef enum ChannelKind {
    CHANNEL_SOCKET,
    CHANNEL_FIFO,
    CHANNEL_ITERATOR,
    CHANNEL_STREAM,
} ChannelKind;

// Passes a wavelet while a count, which runs from 0 to `limit`, is at most `max_pass`.
typedef struct SocketFilter {
    const char *name; // NULL when there is none
    Span span;
    uint16_t limit, max_pass, start;
} SocketFilter;

// A nest of loops over memory, outermost first. The outermost never ends, so it has no extent.
// The expressions are xp, have no effects, and are evaluated by STMT_RESET.
typedef struct Walk {
    const Place *first; // a scalar
    int rank;           // 1 to MAX_RANK
    const Expr *extents[MAX_RANK];
    const Expr *strides[MAX_RANK]; // in elements
    bool preset; // all is constant and file-level: it starts rewound, with no STMT_RESET
} Walk;

typedef struct Channel {
    ChannelKind kind;
    const char *name; // not unique
    Span span;
    int id;                // its index in the program's `channels`
    const Function *owner; // NULL outside functions
    bool typed;            // false for a stream and for an untyped socket
    ScalarType type;       // of its elements, when it is typed
    union {
        struct {
            int color;
            int input_queue, output_queue; // allocated; UNSET for a direction that it lacks
            SocketFilter filter;
        } socket;
        struct {
            int number; // below FIFO_COUNT
            const Variable *store;
            uint32_t length; // in elements
        } fifo;
        Walk walk;
    };
} Channel;

// Whether using it may have to wait.
static inline bool channel_may_wait(const Channel *channel) {
    return channel->kind != CHANNEL_ITERATOR;
}
// An iterator or a stream keeps a position in a descriptor; the others are queues.
static inline bool channel_is_cursor(const Channel *channel) {
    return channel && (channel->kind == CHANNEL_ITERATOR || channel->kind == CHANNEL_STREAM);
}

// Expressions

typedef enum ExprKind {
    EXPR_CONSTANT,   // bits, zero-extended from the type's width
    EXPR_LOAD,       // place, a scalar
    EXPR_OPERATION,  // operation
    EXPR_CALL,       // call
    EXPR_TAKE,       // channel: its next element, as bits. 16 bits are a wavelet's low half
    EXPR_ADDRESS,    // place: its word address, as an xp. This is `a.base`
    EXPR_DESCRIPTOR, // channel, an input socket or an iterator: the u64 that a stream is bound to

    // sequence: runs the statements, then gives the value. This is how a sum is written out:
    //     sum = 0; loop { sum = multiply_add(sum, a, b); }  giving  sum
    // with a variable of its own. In a program that uses `dot.state`, `sum` is instead one of the
    // variables with an `accumulator`, of which each thread keeps its own copy. A sum that is the
    // whole right side of an assignment is written out as plain statements.
    EXPR_SEQUENCE,
} ExprKind;

// A value for a scalar parameter, or a place for one that is `by_reference`.
typedef struct Argument {
    const Expr *value;
    const Place *place;
} Argument;

struct Expr {
    ExprKind kind;
    ScalarType type;  // never s16, which computes as xp. A u1 is 0 or 1
    bool has_effects; // it holds a call, a take or a sequence
    Span span;
    union {
        uint32_t bits;
        const Place *place;
        const Channel *channel;
        struct {
            Operator op;
            const Expr *operands[3];
            // Of a conversion of an integer to xp that faults if it changes the value: what the
            // message calls it. Else NULL.
            const char *must_fit;
        } operation;
        struct {
            const Function *function;
            const Argument *arguments; // one for each parameter
        } call;
        struct {
            const Stmt *statements;
            const Expr *value;
        } sequence;
    };
};

static inline bool walk_is_constant(const Walk *walk) {
    bool is_constant = !walk->first->subscript_count;
    for (int level = 0; level < walk->rank; level++)
        is_constant &= walk->strides[level]->kind == EXPR_CONSTANT &&
                       (level == 0 || walk->extents[level]->kind == EXPR_CONSTANT);
    return is_constant;
}

static inline bool is_operation(const Expr *expr, Operator op) {
    return expr->kind == EXPR_OPERATION && expr->operation.op == op;
}
static inline const Expr *operand(const Expr *expr, int position) {
    return expr->operation.operands[position];
}
static inline bool is_float(ScalarType type) { return scalar_info[type].is_float; }
static inline bool is_wide(ScalarType type) { return scalar_info[type].words == 2; }

// Statements. They form lists through `next`; an empty list is NULL.

// What passes through memory from one round of a nest to another, if it is known. Such a nest
// reaches no mapped register, and no array with a run-time address in it overlaps another if either
// is written.
typedef enum Dependences {
    DEPENDENCES_UNKNOWN,
    DEPENDENCES_FORWARD, // only from an access to one that comes later in the text
    DEPENDENCES_NONE,
} Dependences;

typedef enum StmtKind {
    STMT_BLOCK,    // block
    STMT_DECLARE,  // variable: a local one begins to live, until the end of the list
    STMT_ASSIGN,   // assign. `d <+- e` is `d = d + e`, or a multiply-add, with one shared Place
    STMT_COPY,     // copy: a whole record or array, word by word upwards
    STMT_EVALUATE, // value, which is dropped: a take, or a call, maybe of a function with no result
    STMT_IF,       // branch
    STMT_WHILE,    // branch, without `otherwise`
    STMT_LOOP,     // loop
    STMT_FOREVER,  // block. A `dispatch` is one whose body starts by dropping a wavelet
    STMT_PARALLEL, // block: each statement of the list is a thread. No thread holds a return
    STMT_BACKGROUND, // block: a thread that is never joined, and starts once. It is one endless
                     // loop
    STMT_RETURN,     // value, or NULL
    STMT_PUT,        // put: sends, pushes, or stores through an iterator
    STMT_FLIP,       // channel, a socket with an output queue
    STMT_RESET,      // channel, an iterator: evaluates its walk and rewinds it
    STMT_BIND,       // put: binds a stream to a u64
    STMT_REBASE,     // assign: the place, a whole array, moves to the address in the xp value
    STMT_PROBE,      // probe: a recording reads a variable here
} StmtKind;

struct Stmt {
    StmtKind kind;
    Span span; // of a compound statement, only its head
    const Stmt *next;
    bool stays_scalar; // of a loop, if the loop-nest optimiser has found that it is no vector
    union {
        const Variable *variable;
        const Expr *value;
        const Channel *channel;
        struct {
            const char *label; // or NULL
            bool is_chosen;    // it is the arm of an `if` whose condition is constant
            const Stmt *body;
            const char *rewrites; // if it takes the place of a loop: what was done to that
            bool is_withdrawn;    // it is a loop whose rewrite has proved no faster
        } block;
        struct {
            const Place *place;
            const Expr *value;
        } assign;
        struct {
            const Place *to, *from;
        } copy;
        struct {
            const Expr *condition; // a u1
            const Stmt *body, *otherwise;
            bool likely; // `otherwise` is only a fallback for when the loop optimiser's guess fails
        } branch;
        struct {
            const Variable *index;     // an xp that only the loop writes
            const Expr *lower, *upper; // xp, evaluated once; `upper` is NULL for no end
            const Stmt *body;          // plain braces add no STMT_BLOCK, here or in a branch
            Dependences dependences;
            int most_rounds; // as the loop-nest optimiser has found; or 0
        } loop;
        struct {
            const Channel *channel;
            const Expr *value; // its bits go as they are; 16 of them fill a wavelet's low half
            bool control;      // a control wavelet, from a wv
        } put;
        struct {
            const Expr *value; // a load of the whole variable, of any type
            const char *name;  // for its DebugVariable
        } probe;
    };
};

// For tables of statements and declarations, which no two share the start of.
static inline gpointer span_key(Span span) { return span.source->text + span.start; }

// Whether an assignment is part of the variable's declaration.
static inline bool is_initialiser(const Stmt *stmt, const Variable *variable) {
    return stmt->span.source == variable->span.source && stmt->span.start <= variable->span.start &&
           variable->span.start < stmt->span.end;
}

// A function whose array parameters leave dimensions open is checked once for each shape that it
// is called with, and each is a Function. Only the outermost extent can stay 0; with the `check`
// or `debug` option, that too is the caller's where it is known.
struct Function {
    const char *name; // not unique
    Span span;
    int id; // its index in the program's `functions`
    bool is_inline;
    bool has_side_effects; // that its caller could see
    bool has_result; // control that reaches the end of the body gives zero, by an explicit return
    ScalarType result;
    int parameter_count;
    const Variable *const *parameters;
    const Stmt *body;
};

// Whether it is a standard function's shortcut, to a result that the code after it would give too.
// A vector cannot branch, and so goes without.
static inline bool is_math_shortcut(const Stmt *stmt) {
    if (stmt->kind != STMT_IF || stmt->branch.condition->kind != EXPR_LOAD) return false;
    const Variable *flag = stmt->branch.condition->place->variable;
    return stmt->span.source->is_standard && g_str_equal(flag->name, "math_may_branch");
}

// The standard `assert`, whose body only stands in for a fault.
static inline bool is_assertion(const Function *function) {
    return function->span.source->is_standard && g_str_equal(function->name, "assert");
}

// The value that a `param` was given.
typedef struct Parameter {
    const char *name;
    ScalarType type;
    uint32_t bits;
} Parameter;

// A function that no chain of calls reaches is left out, with all that it declares.
typedef struct Program {
    Arena *arena; // owns all of this, and the sources of imported modules

    const Stmt *body;     // with an overlay, the two kernels are the threads of a STMT_PARALLEL
    const Stmt *teardown; // NULL when the block is absent or empty

    int variable_count, function_count, channel_count, parameter_count;
    const Variable *const *variables; // in order of declaration
    const Function *const *functions; // a function comes after those that it calls
    const Channel *const *channels;
    const Parameter *const *parameters;

    int probe_count;
    const Stmt *const *probes; // also those that can never run

    const struct Node *syntax;         // of the kernel that it was made from
    const struct Node *overlay_syntax; // or NULL
    bool bases_stay_in_memory; // it is known that `.base` only ever puts one array on another
} Program;
