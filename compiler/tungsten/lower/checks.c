// The checks of `carbide check` that need the source's view: subscripts, unwritten scalars and
// NaN. Assertions are here too, though every build has them.
#include "compiler/tungsten/lower/lowering.h"

void emit_subscript_check(Lowering *lowering, const Place *place, int position, Value *index) {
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

void emit_trap(Lowering *lowering, Condition condition, const char *message) {
    Value *zero = ir_constant(lowering->module, WIDTH_32, 0);
    Value *trap = ir_emit(&lowering->builder, IR_TRAP, WIDTH_NONE, zero, zero, condition.predicate);
    trap->negated = condition.negated;
    trap->message = message;
}

void emit_unwritten_check(Lowering *lowering, const Variable *variable) {
    Storage *flag = lowering->states[variable->id].written;
    if (!flag) return;
    Builder *builder = &lowering->builder;
    Value *unwritten = ir_binary(builder, OP_EQ16, load_whole(lowering, flag), ir_word(builder, 0));
    emit_trap(
        lowering, (Condition){unwritten, false},
        arena_printf(lowering->module->arena, "%s is read before it is written", variable->name));
}

// A standard module's assertion is about its arguments, so the fault is at the kernel's own call.
void emit_assertion(Lowering *lowering, Value *holds, Span span) {
    Builder *builder = &lowering->builder;
    Arena *arena = lowering->module->arena;
    Site *inside = builder->site;
    const char *message = "the assertion does not hold";
    for (const Site *site = inside; site->span.source->is_standard && site->caller;
         site = site->caller) {
        message = arena_printf(arena, "in %s, %.*s does not hold", site->function,
                               (int)(span.end - span.start), span.source->text + span.start);
        builder->site = arena_copy(arena, site->caller, sizeof *site);
    }
    emit_trap(lowering, (Condition){ir_binary(builder, OP_EQ16, holds, ir_word(builder, 0)), false},
              message);
    builder->site = inside;
}

// The standard functions compute cases that they then discard, so only their results count.
Value *emit_nan_check(Lowering *lowering, const Expr *expr, Value *value) {
    if (!lowering->module->options->check_nan || !scalar_info[expr->type].is_float ||
        expr->span.source->is_standard)
        return value;
    set_position(lowering, expr->span);
    emit_trap(lowering,
              lower_comparison(&lowering->builder, OPERATOR_NOT_EQUAL, expr->type, value, value),
              "the result is NaN");
    return value;
}
