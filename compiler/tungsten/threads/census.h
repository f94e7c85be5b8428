// Counts storages in and out, and tells in constant time whether one of them may overlap another.
#pragma once

#include "compiler/tungsten/ir/ir.h"

typedef struct Census Census;

// For the storages that exist now. It is freed with the module.
Census *census_new(Module *module);
void census_count(Census *census, const Storage *storage, int change);
void census_count_set(Census *census, GHashTable *storages, int change);

// Pinned storages that overlap through a third are taken to overlap.
bool census_overlaps(const Census *census, const Storage *storage);
bool census_overlaps_set(const Census *census, GHashTable *storages);
