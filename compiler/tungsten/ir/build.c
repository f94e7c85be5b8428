#include "compiler/tungsten/ir/build.h"

#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/fold.h"

Value *ir_emit(Builder *builder, int op, Width width, Value *a, Value *b, Value *c) {
    Value *args[] = {a, b, c};
    int count = c ? 3 : b ? 2 : a != NULL;
    Value *value = ir_value_new(builder->module, builder->routine, op, width, count);
    for (int i = 0; i < count; i++) value->args[i] = args[i];
    value->site = builder->site;
    ir_insert(value, builder->block, builder->before);
    return value;
}

Value *ir_compute(Builder *builder, Opcode opcode, Value *a, Value *b, Value *c) {
    Value *folded = ir_fold(builder, opcode, a, b, c);
    if (folded) return folded;
    return ir_emit(builder, opcode, ir_class_width(opcode_info[opcode].classes[0]), a, b, c);
}

Value *ir_load(Builder *builder, Width width, Memory memory, Value *index) {
    index = ir_fold_index(builder->module, &memory, index);
    Value *load = ir_emit(builder, IR_LOAD, width, index, NULL, NULL);
    load->memory = memory;
    return load;
}

Value *ir_store(Builder *builder, Memory memory, Value *index, Value *value) {
    index = ir_fold_index(builder->module, &memory, index);
    Value *store = ir_emit(builder, IR_STORE, WIDTH_NONE, index, value, NULL);
    store->memory = memory;
    return store;
}

Value *ir_vector(Builder *builder, Opcode opcode) {
    Module *module = builder->module;
    Value *value = ir_value_new(module, builder->routine, IR_VECTOR, WIDTH_NONE, VECTOR_ARGUMENTS);
    Value *zero = ir_word(builder, 0);
    for (int i = 0; i < VECTOR_ARGUMENTS; i++) value->args[i] = zero;
    value->args[ARG_ELEMENTS] = value->args[ARG_EXTENTS] = ir_word(builder, 1);
    value->vector = ARENA_NEW(module->arena, Vector, 1);
    *value->vector = (Vector){opcode, .rank = 1, .microthread = UNSET};
    value->site = builder->site;
    ir_insert(value, builder->block, builder->before);
    return value;
}

Value *ir_phi(Builder *builder, Block *block, Width width) {
    Value *phi =
        ir_value_new(builder->module, builder->routine, IR_PHI, width, block->predecessor_count);
    phi->site = builder->site;
    ir_insert(phi, block, block->first);
    return phi;
}

void ir_jump(Builder *builder, Block *target) {
    ir_emit_bare(builder, IR_JUMP);
    cfg_link(builder->module, builder->block, target);
}

Value *ir_branch(Builder *builder, Value *predicate, bool negated, Block *yes, Block *no) {
    Value *branch = ir_emit(builder, IR_BRANCH, WIDTH_NONE, predicate, NULL, NULL);
    branch->negated = negated;
    cfg_link(builder->module, builder->block, yes);
    cfg_link(builder->module, builder->block, no);
    return branch;
}
