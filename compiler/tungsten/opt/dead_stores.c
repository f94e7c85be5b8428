// Dead stores, and tables of constants. Needs `shared` to be known; removes loads and stores.
#include "compiler/tungsten/opt/accesses.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

enum { READ = 1, WRITTEN = 2 };

static void note_use(Storage *storage, bool writes, void *uses) {
    ((uint8_t *)uses)[storage->id] |= writes ? WRITTEN : READ;
}

// Nothing but the instructions that name it can reach it.
static bool is_closed(const Module *module, const Storage *storage, const uint8_t *uses) {
    return storage_is_private(storage) &&
           !(uses[module->anywhere->id] && storages_may_overlap(module->anywhere, storage));
}

// Returns whether the access went.
static bool drop_if_unmatched(Module *module, Value *access, const uint8_t *uses) {
    const Storage *storage = access->memory.storage;
    if (uses[storage->id] == (READ | WRITTEN) || !is_closed(module, storage, uses) ||
        !is_in_bounds(access))
        return false;
    if (access->op == IR_STORE)
        ir_remove(access);
    else if (ir_equals(ir_arg(access, 0), 0))
        ir_replace(access, ir_initial_value(module, access->memory, access->width));
    return !access->block;
}

// Stores that the same block overwrites before anything, the host after a fault included, can look.
static bool drop_overwritten(Block *block) {
    RecentAccesses later = {0};
    bool changed = false;
    for (Value *value = block->last, *previous; value; value = previous) {
        previous = value->previous;
        if (ir_is_barrier(value) || ir_may_fault(value)) {
            later.count = 0;
        } else if (value->op != IR_STORE) {
            accesses_forget(&later, value, ir_may_read);
        } else if (accesses_find(&later, ir_footprint(value))) {
            ir_remove(value);
            changed = true;
        } else if (!ir_is_guarded(value) && !value->memory.storage->shared) {
            accesses_add(&later, value);
        }
    }
    return changed;
}

void remove_dead_stores(Module *module) {
    g_autofree uint8_t *uses = g_new0(uint8_t, module->storages->len);
    EACH (Routine, routine, module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block) ir_visit_storages(value, note_use, uses);
    EACH (Routine, routine, module->routines) {
        bool changed = false;
        EACH_BLOCK (block, routine) {
            EACH_VALUE (value, block)
                if (ir_is_access(value)) changed |= drop_if_unmatched(module, value, uses);
            changed |= drop_overwritten(block);
        }
        if (changed) simplify_routine(module, routine);
    }
}
