#include "compiler/paint/interner.h"

#include <string.h>

static guint key_hash(const void *pointer) {
    const InternedArray *key = pointer;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < key->count; i++)
        hash = (hash + key->words[i] + 1) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

static gboolean key_equal(const void *first, const void *second) {
    const InternedArray *a = first, *b = second;
    return a->count == b->count &&
           (!a->count || memcmp(a->words, b->words, a->count * sizeof(uint32_t)) == 0);
}

Interner interner_new(Arena *arena) {
    return (Interner){arena, arena_table(arena, key_hash, key_equal), arena_list(arena)};
}

uint32_t interner_add(Interner *interner, const uint32_t *words, uint32_t count) {
    InternedArray *key = g_hash_table_lookup(interner->table, &(InternedArray){words, count, 0});
    if (key) return key->number;
    key = ARENA_NEW(interner->arena, InternedArray, 1);
    *key = (InternedArray){arena_copy(interner->arena, words, count * sizeof *words), count,
                           interner_count(interner)};
    g_hash_table_add(interner->table, key);
    g_ptr_array_add(interner->keys, key);
    return key->number;
}

int compare_words(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}
