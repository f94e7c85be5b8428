#include "compiler/tungsten/ir/size.h"

#include "compiler/tungsten/ir/effects.h"

// The source may have its own use for the memory that seems free.
enum { BESIDE_MOVED_ARRAYS = 512 };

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
    if (module->optimises_size) return 0;
    g_autofree bool *used = g_new0(bool, module->storages->len);
    int64_t words = MEMORY_WORDS, most = MEMORY_WORDS;
    EACH (Routine, routine, module->routines) {
        EACH_BLOCK (block, routine) {
            words -= (int64_t)INSTRUCTION_WORDS * block_size(block);
            EACH_VALUE (value, block) {
                ir_visit_storages(value, note_storage, used);
                if (value->op == IR_CHECK && value->check == OP_AVOID16) most = BESIDE_MOVED_ARRAYS;
            }
        }
    }
    EACH (Storage, storage, module->storages)
        if (used[storage->id] || !storage_is_private(storage)) words -= storage->words;
    return (int)CLAMP(words / 2, 0, most);
}
