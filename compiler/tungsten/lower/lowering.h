// What the parts of lowering share.
#pragma once

#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/lower/lower.h"

// The copies that a thread has of the iterators and streams that functions declare. Each takes a
// descriptor register, so the nth branches of one thread's `parallel`s all have the same ones.
typedef struct Cursors {
    GHashTable *copies;  // by Channel
    GPtrArray *branches; // of Cursors
} Cursors;

// Found before lowering, by inlining.c
typedef struct FunctionFacts {
    uint64_t size;  // roughly in instructions, with what is always inlined into it
    uint64_t calls; // places that call it, counting each inlined copy of a caller
    int depth;      // of calls within calls, with its own
    uint32_t fifos; // as a set: those that it declares, in arrays of its own
    bool inlined;
    bool starts_background;   // itself, or through its calls
    bool sends;               // likewise
    bool is_called_endlessly; // some call of it is within an endless loop
    Cursors *cursors;         // of the thread that made the call which is being expanded
} FunctionFacts;

typedef struct VariableFacts {
    int assignments;
    const Place *argument; // of a parameter by reference: what a call passes
    bool varies;           // calls do not all pass that one fixed place
} VariableFacts;

// A variable, in the expansion of its function that is being lowered.
typedef struct VariableState {
    Binding binding;
    Storage *base;    // holds its address, if it is rebased
    Storage *written; // under `check`, says whether the scalar has been given a value
    bool is_final;    // the scalar has had its initial value, and is given no other
    Value *constant;  // what it always holds, or NULL
} VariableState;

// The call that is being expanded.
typedef struct CallFrame {
    const Function *function; // NULL at top level
    const Site *caller;
    Storage *result;
    Block *exit;
    int returns;     // that have been lowered
    Value *constant; // the result, if there is one return and it gives a constant
} CallFrame;

// What each thread has its own copy of.
typedef struct LoweredThread {
    Storage *accumulators[ACCUMULATOR_COUNT];
    GHashTable *subroutines; // by signature
    Cursors *cursors;
    uint32_t fifos; // as a set: those that are local to the functions which it or its branches call
} LoweredThread;

typedef struct Lowering {
    Module *module;
    Builder builder;
    FunctionFacts *functions;
    VariableFacts *variables;
    VariableState *states;
    CallFrame frame;
    LoweredThread *thread;
    Site *outer;
    Local *locals;
    uint32_t background_fifos; // as in LoweredThread, of all background threads so far
    GPtrArray *living;         // the local arrays in scope
    GPtrArray *scratch;        // the storages that the loop optimiser's arrays take turns in
    uint32_t clock;            // counts what has been lowered
    int depth;
    int parallels;      // around the statement
    int loops;          // around the statement; the teardown block counts as one
    int endless_loops;  // around the statement, within its subroutine
    bool may_be_vector; // the innermost of those loops
    bool failed;
} Lowering;

typedef struct Address {
    Memory memory;
    Value *index;
} Address;

static inline Width width_of(ScalarType type) { return (Width)scalar_info[type].words; }

// Whether the run may finish while the statement waits.
static inline bool is_in_endless_loop(const Lowering *lowering) {
    const Function *function = lowering->frame.function;
    return lowering->endless_loops ||
           (function && lowering->functions[function->id].is_called_endlessly);
}

// A standard function serves many cases, and a call's constants rule most of them out. Those are
// not lowered. The kernel's own code always is, so that every line has its remarks and its probes.
static inline bool prunes(const Lowering *lowering) {
    return lowering->frame.function && lowering->frame.function->span.source->is_standard;
}

static inline bool is_ruled_out(const Lowering *lowering) {
    const Builder *builder = &lowering->builder;
    return prunes(lowering) && !builder->block->predecessor_count &&
           builder->block != ir_entry(builder->routine);
}

// inlining.c
void decide_inlining(Lowering *lowering);

// lower.c
void set_position(Lowering *lowering, Span span);
Site *open_statement(Lowering *lowering, Span span);
bool past_limit(Lowering *lowering, Span span, const char *what, int limit); // returns false
bool enter_node(Lowering *lowering,
                Span span); // false past a limit; else the caller lowers `depth`
Block *new_block(Lowering *lowering);
void continue_at(Lowering *lowering, Block *block); // jumps there
// `thread` brings its cursors, and the rest of it is filled in.
Routine *lower_thread(Lowering *lowering, RoutineKind kind, const Stmt *first, const Stmt *end,
                      LoweredThread *thread);

// variables.c
void declare_statics(Lowering *lowering);
void declare(Lowering *lowering, const Variable *variable);
// Gives a variable one storage for the whole run. A descriptor in the image can refer to no other.
Memory permanent_home(Lowering *lowering, const Variable *variable);
// The storages from number `first` on never share their space.
void keep_allocated(Lowering *lowering, guint first);
void bind_variable(Lowering *lowering, const Variable *variable, Binding binding);
Storage *temporary(Lowering *lowering, const char *name, uint32_t words);
Value *load_whole(Lowering *lowering, Storage *storage);
void store_whole(Lowering *lowering, Storage *storage, Value *value);
Storage *accumulator_storage(Lowering *lowering, LoweredThread *thread, int id);
Address bound_address(Lowering *lowering, Binding binding);
Address lower_place(Lowering *lowering, const Place *place);
Value *address_value(Lowering *lowering, Address address);

// expressions.c
Value *lower_expr(Lowering *lowering, const Expr *expr);
void lower_condition(Lowering *lowering, const Expr *condition, Block *yes, Block *no);
void lower_into(Lowering *lowering, Address to, const Expr *expr); // of any type, u64 too
Value *emit_check(Lowering *lowering, Opcode check, Value *value, const char *message);
Address lower_descriptor(Lowering *lowering, const Expr *expr); // where a u64 is

// operators.c
Value *lower_arithmetic(Builder *builder, const Expr *expr, Value *const operands[3]);
Condition lower_comparison(Builder *builder, Operator op, ScalarType type, Value *a, Value *b);

// statements.c
void lower_statements(Lowering *lowering, const Stmt *first, const Stmt *end);
void lower_copy(Lowering *lowering, Address to, Address from, const Type *type);

// threads.c
void lower_parallel(Lowering *lowering, const Stmt *stmt);
void lower_background(Lowering *lowering, const Stmt *loop);
// Refuses a FIFO that is in both sets: two threads that run at once would mix their values in it.
void keep_fifos_apart(Lowering *lowering, uint32_t first, uint32_t second);

// channels.c
void declare_channels(Lowering *lowering);
Cursors *cursors_new(Lowering *lowering);
// The channel itself, or the copy of it that is meant here.
const Channel *channel_here(Lowering *lowering, const Channel *channel);
// Whether it is a socket with no queue for that direction. The code that uses it so can never run.
bool lacks_queue(const Channel *channel, bool sends);
void lower_put(Lowering *lowering, const Stmt *stmt);
void lower_flip(Lowering *lowering, const Stmt *stmt);
void lower_reset(Lowering *lowering, const Stmt *stmt);
void lower_bind(Lowering *lowering, const Stmt *stmt);

// calls.c
// Gives the result, or NULL if there is none.
Value *lower_call(Lowering *lowering, const Expr *call);

// checks.c
void emit_trap(Lowering *lowering, Condition condition, const char *message); // if it holds
void emit_subscript_check(Lowering *lowering, const Place *place, int position, Value *index);
void track_declaration(Lowering *lowering, const Variable *variable, bool written);
void track_write(Lowering *lowering, const Variable *variable);
void emit_assertion(Lowering *lowering, Value *holds, Span span);
Value *emit_nan_check(Lowering *lowering, const Expr *expr, Value *value); // gives `value` back
void emit_unwritten_check(Lowering *lowering, const Variable *variable);
