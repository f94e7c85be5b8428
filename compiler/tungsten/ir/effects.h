// What instructions do besides giving a value, and which words they may touch.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// Its result depends on its arguments alone, so it may be moved, repeated, merged or dropped.
bool ir_is_pure(const Module *module, const Value *value);
// It must stay even if its result is not used.
bool ir_has_effects(const Value *value);
// No work may move across it, and it may read and write any storage: it calls, deals with other
// threads, or touches what may be a mapped register (such as the cycle counter).
bool ir_is_barrier(const Value *value);
// It may have to wait for a queue.
bool ir_transfers(const Value *value);
// It is a division that may be by zero.
bool ir_may_fault(const Value *value);
// The thread may get no further, and then the host looks at memory as it is.
bool ir_may_stop(const Value *value);

static inline bool storage_is_volatile(const Storage *storage) {
    return storage->kind == STORAGE_REGISTERS || storage->kind == STORAGE_ANYWHERE;
}

// The source gives its address.
static inline bool storage_is_fixed(const Storage *storage) {
    return storage->kind == STORAGE_PINNED || storage->kind == STORAGE_REGISTERS;
}

// Neither the host, nor the debugger, nor a pointer can reach it.
static inline bool storage_is_private(const Storage *storage) {
    return storage->kind == STORAGE_PLAIN && !storage->exported && !storage->escapes &&
           !storage->debugged;
}

// `words` words from `memory + index`. With no index, any part of the storage.
typedef struct Footprint {
    Memory memory;
    Value *index;
    int words;
} Footprint;

// Of an IR_LOAD, IR_STORE, IR_DESCRIBE or IR_BIND.
Footprint ir_footprint(const Value *access);

static inline bool footprints_are_equal(Footprint first, Footprint second) {
    return first.memory.storage == second.memory.storage && first.index == second.index &&
           first.memory.offset == second.memory.offset && first.words == second.words;
}

bool storages_may_overlap(const Storage *first, const Storage *second);
bool ir_may_read(const Value *value, Footprint footprint);
bool ir_may_write(const Value *value, Footprint footprint);

// What an iterator or a stream reads and writes.
Storage *ir_walked_storage(const Module *module, const Channel *cursor);

// Calls `visit` for each storage that the instruction itself names.
typedef void StorageVisitor(Storage *storage, bool writes, void *context);
void ir_visit_storages(const Value *value, StorageVisitor *visit, void *context);

// Whether the instruction may write a mapped register for which `wanted(address, words)` holds.
bool ir_may_write_register(const Value *value, bool (*wanted)(int first, int count));
