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
    Counter counter; // an endless loop has no upper bound, and may have no index
    int extent;      // or UNKNOWN_EXTENT
    int most;        // that the extent can be
} Level;

// How a value changes over the nest. An operation has the greatest kind among its arguments.
typedef enum Variation { INVARIANT, INDEXED, STREAMED, CARRIED } Variation;

// `coefficient * factor * atom`, where the factor, if there is one, is invariant.
typedef struct Summand {
    Value *atom, *factor;
    int coefficient;
} Summand;

// The words that a load or a store reaches as the nest runs.
typedef struct Reach {
    Value *access; // NULL for the unknown reach of a channel, and for a buffer
    Storage *storage;
    int first, width;
    int strides[MAX_LEVELS]; // in words, leaving out the summands that have a factor
    int count;
    Summand summands[MAX_TERMS]; // all that `first` and `strides` do not account for
} Reach;

typedef struct Facts {
    Variation variation;
    uint32_t inner_uses;
    bool reduces; // it is the running result of a reduction, or one of the phis that carry that
    Reach *reach; // of a load or store
    struct Step *step; // that makes it
} Facts;

// One operand of a step.
typedef struct Tap {
    LaneKind kind;
    Value *value;       // a scalar, a running result's first value, a take or a put
    const Reach *reach; // of memory, or of an iterator
    struct Step *maker; // the step whose destination this source reads
} Tap;

// One vector instruction.
typedef struct Step {
    Opcode opcode;
    Value *origin; // the operation, or what is moved
    Value *sink;   // the store or put, or NULL
    Tap taps[OPERAND_COUNT];
    int buffer;   // that it writes, or UNSET
    int readers;  // of that buffer
    bool is_idle; // it would move a result that has been made in its place
} Step;

typedef struct Nest {
    Module *module;
    Routine *routine;
    const uint32_t *uses; // by value id
    Facts *facts;         // by value id
    GPtrArray *buffers;   // the routine's, for results on their way from step to step
    int *spare_words;     // by which all buffers together may still grow

    int depth;
    Level levels[MAX_LEVELS]; // innermost first
    Block *body;
    Dependences dependences; // as the loop-nest optimiser has found them
    bool waits;              // for a queue
    bool may_end_midway; // the run may finish during that wait, and the host then looks at memory

    Step steps[MAX_STEPS];
    int step_count, buffer_count;
    int strip; // how many rounds of the outermost loop are done at a time; 0 for all

    const char *obstacle;
} Nest;

static inline Loop *outermost(const Nest *nest) { return nest->levels[nest->depth - 1].loop; }
static inline bool is_endless(const Nest *nest) {
    return !nest->levels[nest->depth - 1].counter.upper;
}
static inline Variation variation_of(const Nest *nest, const Value *value) {
    return cfg_in_loop(outermost(nest), value->block) ? nest->facts[value->id].variation
                                                      : INVARIANT;
}
// Whether the host could find a result there that no round has reached, or only half made.
static inline bool shows_unfinished_work(const Nest *nest, const Reach *written) {
    return nest->may_end_midway && written && !storage_is_private(written->storage);
}
static inline bool is_check(const Value *value) {
    return value->op == IR_TRAP || value->op == IR_CHECK || value->op == IR_WATCH;
}
// Notes why the nest stays a loop, and returns false.
bool obstruct(Nest *nest, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *access_text(Nest *nest, const Reach *reach); // as the source has it

// nest.c: finds the levels and how each value varies
bool analyse_nest(Nest *nest, Loop *loop);

// reach.c
Reach *find_reach(Nest *nest, Value *access);              // NULL unless its address is affine
Reach *find_progression(Nest *nest, Value *index);         // the same for any 16-bit value
Reach *channel_reach(Nest *nest, const Channel *channel);  // NULL for a queue
bool reach_is_known(const Nest *nest, const Reach *reach); // its strides are constants
bool summands_are_alike(const Nest *nest, const Summand *a,
                        const Summand *b); // but for coefficients

// By how many elements it moves in a round of the level.
Value *reach_stride(const Nest *nest, Builder *builder, const Reach *reach, int level);

// dependence.c
bool reach_is_injective(const Nest *nest, const Reach *reach);
bool reaches_are_apart(const Nest *nest, const Reach *a, const Reach *b);
bool reaches_are_equal(const Nest *nest, const Reach *a, const Reach *b);
// Whether nothing changes if all the accesses of `first` come before all those of `second`.
bool reach_may_precede(const Nest *nest, const Reach *first, const Reach *second);

// steps.c: groups the body into instructions, and proves that they may run one after another
bool plan_steps(Nest *nest);

// economy.c: finds room for intermediate results, and whether it all pays
bool plan_economy(Nest *nest);

// checks.c: makes a check of one round cover all
bool admit_check(Nest *nest, const Value *check);
void widen_checks(Nest *nest, Value *rounds);

// rewrite.c. With strips, `rounds` is how many of the outermost loop are done at a time; else NULL
Value *level_extent(const Nest *nest, Builder *builder, int level, Value *rounds);
void rewrite_nest(Nest *nest);
// How many loops are left for the step's descriptors once contiguous ones are merged.
int step_rank(const Nest *nest, const Step *step);
