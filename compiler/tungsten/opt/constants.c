// Gives the wide constants of inner loops registers, as each use of one costs a cycle. It must come
// last, since folding would undo it.
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/passes.h"
#include "lib/machine/timing.h"

enum { MOST_CONSTANTS = REGISTER_COUNT / 2 };

typedef struct Constants {
    int count, room;
    Value *moves[MOST_CONSTANTS];
} Constants;

static Value *held_constant(Builder *builder, Constants *held, Value *constant) {
    for (int i = 0; i < held->count; i++)
        if (held->moves[i]->args[0] == constant) return held->moves[i];
    if (held->count >= held->room) return constant;
    return held->moves[held->count++] = ir_emit(builder, OP_IMOV32, WIDTH_32, constant, NULL, NULL);
}

static void hold_arguments(Builder *builder, Constants *held, Value *value) {
    builder->site = value->site;
    for (int i = 0; i < value->count; i++) {
        Value *arg = ir_arg(value, i);
        if (ir_is_constant(arg) && is_wide_constant(arg->bits))
            value->args[i] = held_constant(builder, held, arg);
    }
}

void hoist_constants(Module *module, Routine *routine) {
    EACH (Loop, loop, routine->loops) {
        if (module->optimises_size || !cfg_is_innermost(loop) || !loop_allows_motion(routine, loop))
            continue;
        Builder builder = before_loop(module, routine, loop);
        Constants held = {.room = (spare_registers(routine, loop) - 1) / WIDTH_32};
        EACH_LOOP_BLOCK (block, routine, loop)
            EACH_VALUE (value, block)
                if (ir_computes(value) || value->op == IR_STORE)
                    hold_arguments(&builder, &held, value);
    }
}
