#include "compiler/tungsten/ir/size.h"

#include "compiler/tungsten/ir/effects.h"

int block_size(const Block *block) {
    int size = 0;
    EACH_VALUE (value, block) size += value->op != IR_PHI && value->op != IR_JUMP;
    return size;
}

static void note_storage(Storage *storage, bool writes, void *used) {
    (void)writes;
    ((bool *)used)[storage->id] = true;
}

int words_to_spend(const Module *module) {
    if (module->frugal) return 0;
    g_autofree bool *used = g_new0(bool, module->storages->len);
    int64_t words = MEMORY_WORDS;
    EACH (Routine, routine, module->routines) {
        EACH_BLOCK (block, routine) {
            words -= (int64_t)INSTRUCTION_WORDS * block_size(block);
            EACH_VALUE (value, block) ir_visit_storages(value, note_storage, used);
        }
    }
    EACH (Storage, storage, module->storages)
        if (used[storage->id] || !storage_is_private(storage)) words -= storage->words;
    return (int)MAX(words / 2, 0);
}
