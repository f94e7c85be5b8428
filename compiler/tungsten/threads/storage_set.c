#include "compiler/tungsten/threads/storage_set.h"

#include "compiler/tungsten/ir/effects.h"

enum { POINTEE_COUNT = 2 };

struct StorageSet {
    int *classes; // by storage id. Those that overlap at fixed addresses have one class
    int *counts;  // by class
    const Storage *pointees[POINTEE_COUNT];
    int overlapping[POINTEE_COUNT]; // how many of the counted storages each may overlap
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

StorageSet *storage_set_new(Module *module) {
    StorageSet set = {find_classes(module), ARENA_NEW(module->arena, int, module->storages->len),
                      .pointees = {module->indirect, module->anywhere}};
    return arena_copy(module->arena, &set, sizeof set);
}

void storage_set_count(StorageSet *set, const Storage *storage, int change) {
    set->counts[set->classes[storage->id]] += change;
    for (int i = 0; i < POINTEE_COUNT; i++)
        if (storages_may_overlap(set->pointees[i], storage)) set->overlapping[i] += change;
}

void storage_set_count_all(StorageSet *set, GHashTable *storages, int change) {
    GHashTableIter members;
    g_hash_table_iter_init(&members, storages);
    for (void *storage; g_hash_table_iter_next(&members, &storage, NULL);)
        storage_set_count(set, storage, change);
}

bool storage_set_overlaps(const StorageSet *set, const Storage *storage) {
    for (int i = 0; i < POINTEE_COUNT; i++) {
        const Storage *pointee = set->pointees[i];
        if (storage == pointee) return set->overlapping[i];
        if (set->counts[pointee->id] && storages_may_overlap(pointee, storage)) return true;
    }
    return set->counts[set->classes[storage->id]];
}

bool storage_set_overlaps_any(const StorageSet *set, GHashTable *storages) {
    GHashTableIter members;
    g_hash_table_iter_init(&members, storages);
    for (void *storage; g_hash_table_iter_next(&members, &storage, NULL);)
        if (storage_set_overlaps(set, storage)) return true;
    return false;
}
