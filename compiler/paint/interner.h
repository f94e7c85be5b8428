// Interns arrays of integers: each distinct one gets a number, from 0 in order of first sight.
#pragma once

#include "lib/base/arena.h"

#include <stdint.h>

typedef struct InternedArray {
    const uint32_t *words;
    uint32_t count, number;
} InternedArray;

typedef struct Interner {
    Arena *arena;
    GHashTable *table;
    GPtrArray *keys; // by number
} Interner;

Interner interner_new(Arena *arena);

// A new array gets the number that interner_count gave before.
uint32_t interner_add(Interner *interner, const uint32_t *words, uint32_t count);

static inline uint32_t interner_count(const Interner *interner) { return interner->keys->len; }
static inline const InternedArray *interned_at(const Interner *interner, uint32_t number) {
    return interner->keys->pdata[number];
}

// Orders two uint32_ts, for sorting and searching.
int compare_words(const void *first, const void *second);
