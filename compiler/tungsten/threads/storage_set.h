// A multiset of storages, which tells in constant time whether any of them may overlap another.
#pragma once

#include "compiler/tungsten/ir/ir.h"

typedef struct StorageSet StorageSet;

// For the storages that exist now. It is freed with the module.
StorageSet *storage_set_new(Module *module);
void storage_set_count(StorageSet *set, const Storage *storage, int change);
void storage_set_count_all(StorageSet *set, GHashTable *storages, int change);

// Pinned storages that overlap through a third are taken to overlap.
bool storage_set_overlaps(const StorageSet *set, const Storage *storage);
bool storage_set_overlaps_any(const StorageSet *set, GHashTable *storages);
