// A short list of loads and stores, as a pass carries it along a block.
#pragma once

#include "compiler/tungsten/ir/effects.h"

enum { MOST_ACCESSES = 12 };

typedef struct RecentAccesses {
    int count;
    Value *items[MOST_ACCESSES]; // oldest first
} RecentAccesses;

// What a load gives, or a store writes.
static inline Value *accessed_value(Value *access) {
    return access->op == IR_LOAD ? access : ir_arg(access, 1);
}

// The oldest makes room, if need be.
void accesses_add(RecentAccesses *accesses, Value *access);
// One of exactly these words, or NULL.
Value *accesses_find(const RecentAccesses *accesses, Footprint footprint);
// Drops those whose words `value` touches, as ir_may_read or ir_may_write tells.
void accesses_forget(RecentAccesses *accesses, const Value *value,
                     bool (*touches)(const Value *value, Footprint footprint));
void accesses_intersect(RecentAccesses *accesses, const RecentAccesses *others);
