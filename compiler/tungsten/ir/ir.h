// The intermediate representation: routines of basic blocks in SSA form.
//
// - An instruction is the value that it computes. Its operator is a computing Opcode of
//   lib/machine/isa.def, with the sources in `args`, or an IrOpcode.
// - Constants and addresses are interned and belong to no block, so any operand may be one.
// - There are no lists of uses. ir_replace leaves a forwarding pointer, which ir_arg follows.
// - A predicate is made by a comparison (or is a constant), and is never a phi or stored. The back
//   end repeats the comparison wherever that is needed, so it may be used anywhere below.
// - Routines take no arguments and return nothing: such values pass through storage.
// - A *round* of a loop is one iteration. A *cursor* is an iterator or a stream: a descriptor that
//   keeps its position between uses.
// - Everything lives in the module's arena.
#pragma once

#include "compiler/tungsten/each.h"
#include "compiler/tungsten/front/program.h"
#include "compiler/tungsten/ir/opcodes.h"
#include "compiler/tungsten/options.h"

typedef struct Value Value;
typedef struct Block Block;
typedef struct Loop Loop;
typedef struct Routine Routine;

// Where code came from.
typedef struct Site {
    Span span;
    uint32_t line;
    const char *function;      // NULL at top level
    const struct Site *caller; // the call that was inlined, or NULL
    struct Site *outer;        // the loop or call around it, or NULL
    const char *remark;        // what became of a loop or call, for the listing
    struct Site *statement;    // where its statement starts
    struct Local *locals;      // the variables in scope, latest first; only for the debugger
    const Stmt *probe;         // that the code is for, or NULL
    Dependences dependences;   // of a loop, as the checked program has it
    int most_rounds;           // the same
    bool is_rewritten;         // it stands for a nest that the loop-nest optimiser has rewritten
    bool is_safeguard;         // a test, which sends a rewritten nest to its fallback if it fails
    bool is_vector;            // the loop has become vector instructions
    int copies;                // of the loop's body in each round, if it is unrolled
} Site;

// As a listing can hold it: in UTF-8, and on one line.
void ir_append_path(GString *out, const Source *source);

static inline bool ir_same_line(const Site *first, const Site *second) {
    return first->line == second->line && first->span.source == second->span.source;
}

// Memory

typedef enum StorageKind {
    STORAGE_PLAIN,
    STORAGE_PINNED,    // at an address that the source gives, in memory
    STORAGE_REGISTERS, // at an address among the mapped registers; volatile
    STORAGE_INDIRECT,  // stands for any storage that `escapes`; the index is the whole address
    STORAGE_ANYWHERE,  // the same for any address at all, as `.base` allows; volatile
} StorageKind;

enum { MAX_PROMOTED_WORDS = 8 }; // a larger storage never moves into registers

// A run of words. Variables that overlay one another are a single storage.
typedef struct Storage {
    StorageKind kind;
    const char *name;
    const Variable *variable; // NULL for the compiler's own
    int id;                   // its index in the module's `storages`
    uint32_t words, alignment;
    uint32_t initial_words; // the rest start as zero
    const uint16_t *initial;
    int address;    // UNSET until it is placed
    Routine *owner; // NULL if it keeps its contents between runs of the routines that use it
    uint32_t live_from, live_until; // storages whose lives are apart may share space
    bool exported;                  // the host reads and writes it
    bool debugged;                  // the debugger reads it
    bool escapes;                   // its address is taken
    bool shared;                    // a thread may write it while another reads it
} Storage;

// Orders for g_ptr_array_sort.
int lower_storage_first(gconstpointer first, gconstpointer second);
int larger_storage_first(gconstpointer first, gconstpointer second);

// Whether it stands for whatever a pointer may reach. It has no words of its own.
static inline bool storage_is_pointee(const Storage *storage) {
    return storage->kind == STORAGE_INDIRECT || storage->kind == STORAGE_ANYWHERE;
}

// The address `storage + offset + index`, in words, where the index is an argument.
typedef struct Memory {
    Storage *storage;
    int offset;
} Memory;

// Where a variable is: at `home`, plus the word that `pointer` holds if there is one.
typedef struct Binding {
    Memory home;
    Storage *pointer;
} Binding;

typedef struct Local {
    const Variable *variable;
    Binding binding;
    const Site *declared;
    struct Local *earlier;
} Local;

// Instructions

typedef enum Width { WIDTH_NONE, WIDTH_16, WIDTH_32, WIDTH_PREDICATE } Width; // the first: words

typedef enum VectorOperandKind {
    VECTOR_NONE,
    VECTOR_SCALAR, // the argument; as the destination, the instruction's own value
    VECTOR_RESULT, // a source that is the scalar destination, which starts as the argument
    VECTOR_MEMORY, // a walk that starts at `memory`, with the argument as its index
    VECTOR_CHANNEL,
} VectorOperandKind;

// One operand of a vector instruction.
typedef struct VectorOperand {
    VectorOperandKind kind;
    bool control; // sends control wavelets
    Memory memory;
    const Channel *channel; // for VECTOR_MEMORY: NULL, or a cursor with no id that is the walk
} VectorOperand;

// A nest of `rank` loops around one operation, which runs element by element in order.
typedef struct Vector {
    Opcode opcode;
    int rank;
    int microthread; // or UNSET. It then runs until the next IR_JOIN that names it
    Site *nest;      // the loop that it came from, or NULL; and which of its instructions it is
    int step;
    VectorOperand operands[OPERAND_COUNT];
} Vector;

// The arguments of IR_VECTOR, all of 16 bits but scalars; those that are not needed are zero.
// Levels count from the innermost loop. The count, of all elements, is from 1 to ENDLESS_LENGTH.
typedef enum VectorArgument {
    ARG_OPERANDS,                                // + position
    ARG_ELEMENTS = ARG_OPERANDS + OPERAND_COUNT, //
    ARG_EXTENTS,                                 // + level
    ARG_STRIDES = ARG_EXTENTS + MAX_RANK,        // + position * MAX_RANK + level; in elements
    VECTOR_ARGUMENTS = ARG_STRIDES + OPERAND_COUNT * MAX_RANK,
} VectorArgument;

struct Value {
    uint16_t op;   // an Opcode or an IrOpcode
    uint8_t width; // of the result
    bool negated;  // its predicate `holds` when it is false
    uint32_t id;   // below the routine's `value_count`, for tables; 0 for constants and addresses
    int count;
    Value **args;
    Block *block; // NULL once it is removed
    Value *previous, *next;
    Value *replacement;
    Site *site;
    Memory memory;
    union {
        uint32_t bits;
        struct {
            const Channel *channel;
            bool control;
            bool contested; // another thread may use this iterator or stream meanwhile
            bool endless;   // the run may finish while this waits
            int level;
        };
        Vector *vector;
        const Variable *array; // that the source of a load or a store names; may be NULL
        Routine *routine;
        struct {
            const char *message;
            Opcode check; // the instruction that makes it
            int words;    // of the array that OP_AVOID16 moves; or the extent, for OP_BOUND
        };
        struct {
            const Channel *cursor; // whose next element is watched, or NULL
            uint32_t event;
            bool stepwise; // its order among the elements of a transfer matters
        };
        // IR_BRANCH: it closes `i in [a, b)` with `i + 1 < b`, and the loop is entered only if
        // a < b. Once unrolled, it may add more than 1, but still reaches b exactly. Its site is
        // the loop's. A pass that breaks this shape must clear it.
        bool counted;
    };
};

struct Block {
    int id; // its index in the routine's `blocks`
    Value *first, *last;
    Block *successors[2]; // never the same block twice
    Block **predecessors;
    int predecessor_count, predecessor_room;

    // Found by cfg_analyse
    Block *dominator;                  // the immediate one; NULL for the entry
    Block *first_child, *next_sibling; // the dominator tree: first child, next sibling
    int tree_first, tree_end;          // the numbers of its subtree, in preorder
    Loop *loop;                        // the innermost that holds it, or NULL
};

typedef enum RoutineKind {
    ROUTINE_MAIN,
    ROUTINE_SUBROUTINE, // belongs to one thread
    ROUTINE_BRANCH,     // of a `parallel`
    ROUTINE_BACKGROUND,
    ROUTINE_TEARDOWN,
} RoutineKind;

struct Routine {
    RoutineKind kind;
    const char *name;
    int id; // its index in the module's `routines`; UNSET once it is dropped
    Site *site;
    int task;          // the task that runs it, once threads are allocated; UNSET for a subroutine
    GPtrArray *blocks; // the entry, which has no predecessor, is first
    GPtrArray *loops;  // found by cfg_analyse; a loop comes before those around it
    uint32_t value_count;
    bool numbered; // no instruction was added, nor edge moved, since number_values
};

typedef struct Module {
    Arena *arena;
    const Source *source;
    const Program *program;
    const CompileOptions *options;
    Diagnostics *diagnostics;
    GPtrArray *routines; // main is first
    GPtrArray *storages;
    GPtrArray *remarked; // the sites that have a remark
    Storage *indirect, *anywhere;
    Binding *statics; // by variable id, for those that exist once; the others have no home
    Memory *channels; // by channel id: where a FIFO lies, or a preset iterator starts
    Local *globals;   // the file-level variables; only for the debugger
    GHashTable *constants;

    bool optimises_size;   // as a first attempt did not fit in memory
    bool vectorised;       // loops need no longer keep their shape, and stores may be guarded
    bool rounding_unknown; // floats may not round to nearest
    bool rounding_changes; // the kernel may change that while it runs
    bool independent;      // see Object
} Module;

Module *ir_module_new(const Source *source, const Program *program, const CompileOptions *options,
                      Diagnostics *diagnostics);
void ir_module_free(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, ir_module_free)

Storage *ir_storage_new(Module *module, const char *name, uint32_t words, Routine *owner);
Routine *ir_routine_new(Module *module, RoutineKind kind, const char *name, Site *site);
Block *ir_block_new(Module *module, Routine *routine);
// Forgets the routines that nothing calls or spawns.
void ir_drop_unused_routines(Module *module);

void ir_print(GString *out, const Module *module);

// Aborts, naming the pass, if the IR is malformed: that is a fault of ours and not the user's.
void ir_verify(Module *module, const char *pass);

// Says what became of the loop or call at `site`, if remarks were asked for.
void ir_remark(Module *module, Site *site, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Iteration. Blocks may be added meanwhile, and the current instruction may be removed.
#define EACH_BLOCK(block, routine) EACH (Block, block, (routine)->blocks)
#define EACH_VALUE(value, block)                                                                   \
    for (Value *value = (block)->first, *value##_next;                                             \
         (value) && (value##_next = (value)->next, true); (value) = value##_next)
#define EACH_PHI(phi, block)                                                                       \
    for (Value *phi = (block)->first, *phi##_next;                                                 \
         (phi) && (phi)->op == IR_PHI && (phi##_next = (phi)->next, true); (phi) = phi##_next)

static inline Block *ir_entry(const Routine *routine) { return routine->blocks->pdata[0]; }
static inline int ir_successor_count(const Block *block) {
    return (block->successors[0] != NULL) + (block->successors[1] != NULL);
}

// Values

Value *ir_constant(Module *module, Width width, uint32_t bits);
Value *ir_address(Module *module, Memory memory);
// What words hold when the kernel starts.
Value *ir_initial_value(Module *module, Memory memory, Width width);

static inline Value *ir_resolve(Value *value) {
    Value *last = value;
    while (last->replacement) last = last->replacement;
    for (Value *next; (next = value->replacement); value = next) value->replacement = last;
    return last;
}
static inline Value *ir_arg(const Value *value, int index) {
    Value **arg = &value->args[index];
    return (*arg)->replacement ? *arg = ir_resolve(*arg) : *arg;
}
static inline bool ir_computes(const Value *value) { return value->op < OPCODE_COUNT; }
// Whether it has any of these traits.
static inline bool ir_has(const Value *value, unsigned traits) {
    return ir_traits[value->op] & traits;
}
// It neither reads nor changes memory, a channel or a thread.
static inline bool ir_is_inert(const Value *value) {
    return !ir_has(value, TRAIT_READS_MEMORY | TRAIT_SIDE_EFFECT);
}
static inline bool ir_is_constant(const Value *value) { return value->op == IR_CONSTANT; }
static inline bool ir_equals(const Value *value, uint32_t bits) {
    return ir_is_constant(value) && value->bits == bits;
}
// Whether it is a 16-bit sum, of its first argument and a constant.
static inline bool ir_adds_constant(const Value *value) {
    return value->op == OP_ADD16 && ir_is_constant(ir_arg(value, 1));
}
static inline bool ir_is_access(const Value *value) {
    return value->op == IR_LOAD || value->op == IR_STORE;
}
static inline bool ir_is_guarded(const Value *value) {
    return value->op == IR_STORE && value->count == 3;
}
static inline bool ir_checks_subscript(const Value *value) {
    return value->op == IR_CHECK && value->check == OP_BOUND;
}
// What a store writes, or a put sends.
static inline Value *ir_data(const Value *sink) { return ir_arg(sink, sink->op == IR_STORE); }
// The opcode that suits the width of `like`.
static inline Opcode ir_sized(const Value *like, Opcode narrow, Opcode wide) {
    return like->width == WIDTH_16 ? narrow : wide;
}
static inline Width ir_class_width(OperandClass class) {
    return class == CLASS_PRED ? WIDTH_PREDICATE : (Width)class_words(class);
}

static inline Opcode ir_move_opcode(Width width) {
    return width == WIDTH_16 ? OP_IMOV16 : OP_IMOV32;
}

// An instruction in no block, with `count` arguments to fill in.
Value *ir_value_new(Module *module, Routine *routine, int op, Width width, int count);
// A copy in no block, with the same arguments.
Value *ir_clone(Module *module, Routine *routine, const Value *value);
void ir_append_argument(Module *module, Value *value, Value *arg);
void ir_insert(Value *value, Block *block, Value *before); // at the end if `before` is NULL
void ir_remove(Value *value);
void ir_move(Value *value, Block *block, Value *before);
void ir_replace(Value *value, Value *replacement); // and removes it

// How often each value is an argument, by id. The caller frees it.
uint32_t *ir_count_uses(const Routine *routine);

// Conditions

// A predicate, or its opposite.
typedef struct Condition {
    Value *predicate;
    bool negated;
} Condition;

// For a branch, a trap or a guarded store.
static inline Condition condition_of(const Value *test) {
    return (Condition){ir_arg(test, test->count - 1), test->negated};
}

static inline Condition opposite(Condition condition) {
    return (Condition){condition.predicate, !condition.negated};
}

// Under which a block that branches goes to `to`.
static inline Condition edge_condition(const Block *from, const Block *to) {
    Condition condition = condition_of(from->last);
    return from->successors[0] == to ? condition : opposite(condition);
}
