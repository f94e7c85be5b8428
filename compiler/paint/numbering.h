// Numbers the distinct arrays of integers that it is shown, from 0 in order of first sight.
#pragma once

#include "lib/base/arena.h"

#include <stdint.h>

typedef struct Key {
    const uint32_t *words;
    uint32_t count, number;
} Key;

typedef struct Numbering {
    Arena *arena;
    GHashTable *table;
    GPtrArray *keys; // by number
} Numbering;

Numbering numbering_new(Arena *arena);

// A new array gets the number that numbering_count gave before.
uint32_t numbering_add(Numbering *numbering, const uint32_t *words, uint32_t count);

static inline uint32_t numbering_count(const Numbering *numbering) { return numbering->keys->len; }
static inline const Key *numbering_key(const Numbering *numbering, uint32_t number) {
    return numbering->keys->pdata[number];
}

// Orders two uint32_ts, for sorting and searching.
int compare_words(const void *first, const void *second);
