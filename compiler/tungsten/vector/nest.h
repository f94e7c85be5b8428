// What the parts of the vectoriser share.
//
// A nest is rewritten where it stands. The loads, stores and operations of its innermost block give
// way to vector instructions, and its edges back are cut. What is left then runs once, with each
// index at its lower bound, so it computes just the scalars and first addresses that are needed.
#pragma once

#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/vector/vectorise.h"

enum {
    MAX_LEVELS = 6, // of a nest; it needs at most MAX_RANK once contiguous ones are merged
    MAX_TERMS = 12,
    UNKNOWN_EXTENT = UINT16_MAX,
    MOST_ELEMENTS = ENDLESS_LENGTH - 1,
    STRIP_IF_NEEDED = -1, // all rounds at once if that proves to be few enough elements, else one
};

typedef struct Level {
    Loop *loop;
    LoopCounter counter; // an endless loop has no upper bound, and may have no index
    int extent;          // or UNKNOWN_EXTENT
    int most;            // that the extent can be
} Level;

// How a value changes over the nest. An operation has the greatest kind among its arguments.
typedef enum Variation { INVARIANT, INDEXED, STREAMED, CARRIED } Variation;

// `coefficient * factor * atom`, where the factor, if there is one, is invariant.
typedef struct Summand {
    Value *atom, *factor;
    int coefficient;
} Summand;

// The words that a load or a store reaches as the nest runs.
typedef struct AccessPattern {
    Value *access; // NULL for the unknown pattern of a channel, and for a buffer
    Storage *storage;
    int first, width;
    int strides[MAX_LEVELS]; // in words, leaving out the summands that have a factor
    int count;
    Summand summands[MAX_TERMS]; // all that `first` and `strides` do not account for
} AccessPattern;

typedef struct ValueFacts {
    Variation variation;
    uint32_t inner_uses;
    bool reduces; // it is the running result of a reduction, or one of the phis that carry that
    AccessPattern *pattern;  // of a load or store
    struct VectorStep *step; // that makes it
} ValueFacts;

// One operand of a step.
typedef struct StepOperand {
    VectorOperandKind kind;
    Value *value;                 // a scalar, a running result's first value, a take or a put
    const AccessPattern *pattern; // of memory, or of an iterator
    struct VectorStep *producer;  // the step whose destination this source reads
} StepOperand;

// One vector instruction.
typedef struct VectorStep {
    Opcode opcode;
    Value *origin; // the operation, or what is moved
    Value *sink;   // the store or put, or NULL
    StepOperand operands[OPERAND_COUNT];
    int buffer;        // that it writes, or UNSET
    int readers;       // of that buffer
    bool is_redundant; // it would move a result that has been made in its place
} VectorStep;

typedef struct VectorNest {
    Module *module;
    Routine *routine;
    const uint32_t *uses; // by value id
    ValueFacts *facts;    // by value id
    GPtrArray *buffers;   // the routine's, for results on their way from step to step
    int *spare_words;     // by which all buffers together may still grow

    int depth;
    Level levels[MAX_LEVELS]; // innermost first
    Block *body;
    Dependences dependences; // as the loop-nest optimiser has found them
    bool waits;              // for a queue
    bool may_end_midway; // the run may finish during that wait, and the host then looks at memory

    VectorStep steps[MAX_STEPS];
    int step_count, buffer_count;
    int strip; // how many rounds of the outermost loop are done at a time; 0 for all

    const char *obstacle;
} VectorNest;

static inline Loop *outermost(const VectorNest *nest) { return nest->levels[nest->depth - 1].loop; }
static inline bool is_endless(const VectorNest *nest) {
    return !nest->levels[nest->depth - 1].counter.upper;
}
static inline Variation variation_of(const VectorNest *nest, const Value *value) {
    return cfg_in_loop(outermost(nest), value->block) ? nest->facts[value->id].variation
                                                      : INVARIANT;
}
// Whether the host could find a result there that no round has reached, or only half made.
static inline bool shows_unfinished_work(const VectorNest *nest, const AccessPattern *written) {
    return nest->may_end_midway && written && !storage_is_private(written->storage);
}
static inline bool is_check(const Value *value) {
    return value->op == IR_TRAP || value->op == IR_CHECK || value->op == IR_WATCH;
}
// Notes why the nest stays a loop, and returns false.
bool reject(VectorNest *nest, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *access_text(VectorNest *nest, const AccessPattern *pattern); // as the source has it

// nest.c: finds the levels and how each value varies
bool analyse_nest(VectorNest *nest, Loop *loop);

// access_patterns.c
AccessPattern *find_access_pattern(VectorNest *nest,
                                   Value *access); // NULL unless its address is affine
AccessPattern *find_progression(VectorNest *nest, Value *index); // the same for any 16-bit value
AccessPattern *channel_pattern(VectorNest *nest, const Channel *channel); // NULL for a queue
bool pattern_is_known(const VectorNest *nest,
                      const AccessPattern *pattern); // its strides are constants
bool summands_are_alike(const VectorNest *nest, const Summand *a,
                        const Summand *b); // but for coefficients

// By how many elements it moves in a round of the level.
Value *pattern_stride(const VectorNest *nest, Builder *builder, const AccessPattern *pattern,
                      int level);

// dependence.c
bool pattern_is_injective(const VectorNest *nest, const AccessPattern *pattern);
bool patterns_are_disjoint(const VectorNest *nest, const AccessPattern *a, const AccessPattern *b);
bool patterns_are_equal(const VectorNest *nest, const AccessPattern *a, const AccessPattern *b);
// Whether nothing changes if all the accesses of `first` come before all those of `second`.
bool pattern_may_precede(const VectorNest *nest, const AccessPattern *first,
                         const AccessPattern *second);

// steps.c: groups the body into instructions, and proves that they may run one after another
bool plan_steps(VectorNest *nest);

// profit.c
bool is_profitable(VectorNest *nest);

// buffers.c
// Finds room for the intermediate results, and how many rounds can be done at a time.
bool plan_buffers(VectorNest *nest);
typedef bool PatternTest(const VectorNest *nest, const AccessPattern *pattern);
bool some_pattern(const VectorNest *nest, PatternTest *test); // among the steps' operands

// checks.c: makes a check of one round cover all
bool can_widen_check(VectorNest *nest, const Value *check);
void widen_checks(VectorNest *nest, Value *rounds);

// rewrite.c. With strips, `rounds` is how many of the outermost loop are done at a time; else NULL
Value *level_extent(const VectorNest *nest, Builder *builder, int level, Value *rounds);
void rewrite_nest(VectorNest *nest);
// How many loops are left for the step's descriptors once contiguous ones are merged.
int step_rank(const VectorNest *nest, const VectorStep *step);
