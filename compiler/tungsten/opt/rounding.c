// No optimisation may change a bit, so the optimiser must know whether floats round to nearest.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/opt/passes.h"

static bool holds_float_control(int first, int count) {
    return words_overlap(first, count, MAPPED_FLOAT_CONTROL, 1);
}

void find_rounding(Module *module) {
    module->rounding_changes = false;
    EACH (Routine, routine, module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                module->rounding_changes |= ir_may_write_register(value, holds_float_control);

    // The image or the host can set the register through any variable that covers it.
    module->rounding_unknown = module->rounding_changes;
    EACH (Storage, storage, module->storages)
        if (storage->kind == STORAGE_REGISTERS)
            module->rounding_unknown |= holds_float_control(storage->address, (int)storage->words);
}
