// The checks of `carbide check` that need the source's view: subscripts, and unwritten scalars.
#include "compiler/tungsten/lower/lowering.h"

void guard_subscript(Lowering *lowering, const Place *place, int position, Value *index) {
    uint32_t extent = place->subscripts[position].extent;
    if (!lowering->module->options->check || !extent) return;
    const char *message = arena_printf(lowering->module->arena,
                                       "subscript {0} of %s is out of bounds: its range is [0, %u)",
                                       place->variable->name, extent);
    emit_check(lowering, OP_BOUND, index, message)->words = (int)MIN(extent, MEMORY_WORDS);
}

// A flag follows each plain local scalar, and most fold away. One at file level starts as zero.
void track_declaration(Lowering *lowering, const Variable *variable, bool written) {
    if (!lowering->module->options->check || written || variable->file_level ||
        !is_plain_scalar(variable))
        return;
    Storage *flag = temporary(lowering, "written", 1);
    lowering->states[variable->id].written = flag;
    store_whole(lowering, flag, ir_word(&lowering->builder, 0));
}

void track_write(Lowering *lowering, const Variable *variable) {
    Storage *flag = lowering->states[variable->id].written;
    if (flag) store_whole(lowering, flag, ir_word(&lowering->builder, 1));
}

void guard_read(Lowering *lowering, const Variable *variable) {
    Storage *flag = lowering->states[variable->id].written;
    if (!flag) return;
    Builder *builder = &lowering->builder;
    Value *zero = ir_constant(lowering->module, WIDTH_32, 0);
    Value *unwritten = ir_binary(builder, OP_EQ16, load_whole(lowering, flag), ir_word(builder, 0));
    ir_emit(builder, IR_TRAP, WIDTH_NONE, zero, zero, unwritten)->message =
        arena_printf(lowering->module->arena, "%s is read before it is written", variable->name);
}
