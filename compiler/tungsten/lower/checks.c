// The checks of `carbide check` that need the source's view: subscripts, and unwritten scalars.
#include "compiler/tungsten/lower/lowering.h"

static void trap_unless(Lowering *lowering, Value *predicate, Value *detail, const char *message) {
    Value *zero = ir_constant(lowering->module, WIDTH_32, 0);
    Value *trap =
        ir_emit(&lowering->builder, IR_TRAP, WIDTH_NONE, detail ? detail : zero, zero, predicate);
    trap->negated = true;
    trap->message = message;
}

void guard_subscript(Lowering *lowering, const Place *place, int position, Value *index) {
    const Subscript *subscript = &place->subscripts[position];
    if (!lowering->module->options->check || !subscript->extent) return;
    Builder *builder = &lowering->builder;
    Value *extent = ir_word(builder, (int)MIN(subscript->extent, MEMORY_WORDS));
    Opcode widen = scalar_info[subscript->index->type].is_signed ? OP_SXTD16 : OP_ZXTD16;
    trap_unless(lowering, ir_binary(builder, OP_LTU16, index, extent),
                ir_unary(builder, widen, index),
                arena_printf(lowering->module->arena,
                             "subscript {0} of %s is out of bounds: its range is [0, %u)",
                             place->variable->name, subscript->extent));
}

// A flag follows each plain scalar. Most of them fold away.
void track_declaration(Lowering *lowering, const Variable *variable, bool written) {
    if (!lowering->module->options->check || written || !is_plain_scalar(variable)) return;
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
    trap_unless(
        lowering, ir_binary(builder, OP_EQ16, load_whole(lowering, flag), ir_word(builder, 1)),
        NULL,
        arena_printf(lowering->module->arena, "%s is read before it is written", variable->name));
}
