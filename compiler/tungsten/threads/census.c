#include "compiler/tungsten/threads/census.h"

#include "compiler/tungsten/ir/effects.h"

enum { STAND_INS = 2 };

struct Census {
    int *classes; // by storage id. Those that overlap at fixed addresses have one class
    int *counts;  // by class
    const Storage *stand_ins[STAND_INS];
    int stood_for[STAND_INS]; // how many of the counted storages each may overlap
};

static int *find_classes(Module *module) {
    int *classes = ARENA_NEW(module->arena, int, module->storages->len);
    g_autoptr(GPtrArray) fixed = g_ptr_array_new();
    EACH (Storage, storage, module->storages) {
        classes[storage->id] = storage->id;
        if (storage_is_fixed(storage)) g_ptr_array_add(fixed, storage);
    }
    g_ptr_array_sort(fixed, lower_storage_first);
    int class = 0, end = 0;
    EACH (Storage, storage, fixed) {
        if (storage->address >= end) class = storage->id;
        classes[storage->id] = class;
        end = MAX(end, storage->address + (int)storage->words);
    }
    return classes;
}

Census *census_new(Module *module) {
    Census census = {find_classes(module), ARENA_NEW(module->arena, int, module->storages->len),
                     .stand_ins = {module->indirect, module->anywhere}};
    return arena_copy(module->arena, &census, sizeof census);
}

void census_count(Census *census, const Storage *storage, int change) {
    census->counts[census->classes[storage->id]] += change;
    for (int i = 0; i < STAND_INS; i++)
        if (storages_may_overlap(census->stand_ins[i], storage)) census->stood_for[i] += change;
}

void census_count_set(Census *census, GHashTable *storages, int change) {
    GHashTableIter members;
    g_hash_table_iter_init(&members, storages);
    for (void *storage; g_hash_table_iter_next(&members, &storage, NULL);)
        census_count(census, storage, change);
}

bool census_overlaps(const Census *census, const Storage *storage) {
    for (int i = 0; i < STAND_INS; i++) {
        const Storage *stand_in = census->stand_ins[i];
        if (storage == stand_in) return census->stood_for[i];
        if (census->counts[stand_in->id] && storages_may_overlap(stand_in, storage)) return true;
    }
    return census->counts[census->classes[storage->id]];
}

bool census_overlaps_set(const Census *census, GHashTable *storages) {
    GHashTableIter members;
    g_hash_table_iter_init(&members, storages);
    for (void *storage; g_hash_table_iter_next(&members, &storage, NULL);)
        if (census_overlaps(census, storage)) return true;
    return false;
}
