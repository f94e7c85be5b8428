// What can be proved about integers: their bounds, and the outcome of comparing them. Each question
// looks at a bounded number of instructions.
#pragma once

#include "compiler/tungsten/ir/effects.h"

// Inclusive, and of the bits taken as signed.
typedef struct Bounds {
    int64_t least, most;
} Bounds;

enum { MOST_CONDITIONS = 8 };

// The nearest conditions that hold at some place, because of the branches that lead there.
typedef struct Conditions {
    int count;
    Condition items[MOST_CONDITIONS];
} Conditions;

Conditions conditions_at(const Block *block);
Conditions conditions_on_edge(const Block *from, const Block *to);

// Without conditions, they hold wherever the value is defined.
Bounds bounds_of(const Value *value, const Conditions *conditions);

static inline bool is_within(const Value *value, int64_t least, int64_t most) {
    Bounds bounds = bounds_of(value, NULL);
    return least <= bounds.least && bounds.most <= most;
}

// If the condition only says that some integer is within `*bounds`, gives that integer; else NULL.
Value *bounded_by(Condition condition, Bounds *bounds);

// The result of a comparison, or UNSET if it is not certain.
int decide_comparison(Opcode opcode, const Value *a, const Value *b, const Conditions *conditions);

// Whether an IR_CHECK can never fault.
bool is_sure_to_pass(const Value *check);

// Whether a load or a store stays inside its storage, and so cannot fault wherever it is put.
bool is_in_bounds(const Value *access);
