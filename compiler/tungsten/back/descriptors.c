#include "compiler/tungsten/back/descriptors.h"

#include "compiler/tungsten/ir/cfg.h"

#include <string.h>

static guint hash_shape(gconstpointer key) {
    const DescriptorShape *shape = key;
    guint hash = g_direct_hash(shape->channel) + g_direct_hash(shape->storage) + shape->offset;
    for (int i = 0; i < FIELD_COUNT; i++) hash = hash * 31 + g_direct_hash(shape->fields[i]);
    return hash;
}

static gboolean same_shape(gconstpointer a, gconstpointer b) {
    return !memcmp(a, b, sizeof(DescriptorShape));
}

static AsmDescriptor *add_descriptor(Descriptors *descriptors, const DescriptorShape *shape) {
    AsmDescriptor *descriptor = ARENA_NEW(descriptors->module->arena, AsmDescriptor, 1);
    *descriptor = (AsmDescriptor){*shape, .number = UNSET};
    g_ptr_array_add(descriptors->all, descriptor);
    return descriptor;
}

static AsmDescriptor *intern(Descriptors *descriptors, const DescriptorShape *shape) {
    AsmDescriptor *descriptor = g_hash_table_lookup(descriptors->by_shape, shape);
    if (descriptor) return descriptor;
    descriptor = add_descriptor(descriptors, shape);
    g_hash_table_insert(descriptors->by_shape, &descriptor->shape, descriptor);
    return descriptor;
}

// What is not constant is set by the instructions that rewind the iterator.
static Value *declared_field(Module *module, const Expr *expr) {
    return ir_constant(module, WIDTH_16, expr && expr->kind == EXPR_CONSTANT ? expr->bits : 1);
}

static AsmDescriptor *cursor_of(Descriptors *descriptors, const Channel *channel) {
    Module *module = descriptors->module;
    AsmDescriptor *cursor = g_hash_table_lookup(descriptors->cursors, channel);
    if (cursor) return cursor;
    Memory start = channel->id == UNSET ? (Memory){0} : module->channels[channel->id];
    DescriptorShape shape = {channel, start.storage, .offset = start.offset, .microthread = UNSET};
    if (channel->kind == CHANNEL_ITERATOR) shape.rank = channel->walk.rank;
    for (int level = 0; level < shape.rank; level++) {
        int i = shape.rank - 1 - level;
        if (i)
            shape.fields[FIELD_EXTENTS + level] = declared_field(module, channel->walk.extents[i]);
        shape.fields[FIELD_STRIDES + level] = declared_field(module, channel->walk.strides[i]);
    }
    cursor = add_descriptor(descriptors, &shape);
    cursor->varies = channel->kind == CHANNEL_STREAM;
    g_hash_table_insert(descriptors->cursors, (void *)channel, cursor);
    return cursor;
}

static DescriptorShape operand_shape(const Value *value, int position) {
    const Vector *vector = value->vector;
    const VectorOperand *operand = &vector->operands[position];
    if (operand->kind == VECTOR_CHANNEL)
        return (DescriptorShape){operand->channel, .microthread = vector->microthread,
                                 .sends = position == 0, .control = operand->control};
    DescriptorShape shape = {.storage = operand->memory.storage,
                             .fields = {ir_arg(value, ARG_OPERANDS + position)},
                             .offset = operand->memory.offset,
                             .rank = vector->rank,
                             .microthread = UNSET};
    for (int level = 0; level < vector->rank; level++) {
        if (level + 1 < vector->rank)
            shape.fields[FIELD_EXTENTS + level] = ir_arg(value, ARG_EXTENTS + level);
        shape.fields[FIELD_STRIDES + level] =
            ir_arg(value, ARG_STRIDES + position * MAX_RANK + level);
    }
    return shape;
}

// The operand that gives the count: one in memory if there is any, so that all the transfers on a
// queue can share its descriptor; UNSET if there are only cursors.
static int counting_operand(const Value *value) {
    int found = UNSET;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const VectorOperand *operand = &value->vector->operands[i];
        if (operand->kind == VECTOR_MEMORY) return i;
        if (operand->kind == VECTOR_CHANNEL && !channel_is_cursor(operand->channel)) found = i;
    }
    return found;
}

static AsmDescriptor *operand_descriptor(Descriptors *descriptors, const Value *value,
                                         int position) {
    const VectorOperand *operand = &value->vector->operands[position];
    if (operand->kind != VECTOR_MEMORY && operand->kind != VECTOR_CHANNEL) return NULL;
    if (channel_is_cursor(operand->channel)) return cursor_of(descriptors, operand->channel);
    Value *count = ir_arg(value, ARG_ELEMENTS);
    DescriptorShape shape = operand_shape(value, position),
                    counting = operand_shape(value, counting_operand(value));
    if (same_shape(&shape, &counting) || (operand->kind == VECTOR_MEMORY && ir_is_constant(count)))
        shape.fields[FIELD_LENGTH] = count;
    return intern(descriptors, &shape);
}

AsmDescriptor *descriptor_of(Descriptors *descriptors, const Value *value, int position) {
    if (value->op == IR_VECTOR) return operand_descriptor(descriptors, value, position);
    if (position || !ir_has(value, TRAIT_USES_DESCRIPTOR)) return NULL;
    if (channel_is_cursor(value->channel)) return cursor_of(descriptors, value->channel);
    return intern(descriptors,
                  &(DescriptorShape){value->channel, .microthread = UNSET,
                                     .sends = value->op == IR_PUT, .control = value->control});
}

AsmDescriptor *cursor_needing_length(Descriptors *descriptors, const Value *value) {
    if (counting_operand(value) != UNSET || ir_equals(ir_arg(value, ARG_ELEMENTS), 1)) return NULL;
    AsmDescriptor *cursor = NULL;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        AsmDescriptor *descriptor = descriptor_of(descriptors, value, i);
        if (descriptor && !descriptor->varies) return NULL;
        if (descriptor) cursor = descriptor;
    }
    return cursor;
}

// A cursor keeps the length that all its uses have. One that a stream may copy keeps none.
static void note_cursor_length(Module *module, AsmDescriptor *cursor, const Value *use) {
    if (ir_has(use, TRAIT_SETS_CURSOR)) return;
    Value **length = &cursor->shape.fields[FIELD_LENGTH];
    Value *count =
        use->op == IR_VECTOR ? ir_arg(use, ARG_ELEMENTS) : ir_constant(module, WIDTH_16, 1);
    cursor->varies |=
        use->op == IR_DESCRIBE || !ir_is_constant(count) || (*length && *length != count);
    *length = cursor->varies ? NULL : count;
}

static void note_uses(Descriptors *descriptors, const Value *value) {
    for (int i = 0; i < OPERAND_COUNT; i++) {
        AsmDescriptor *descriptor = descriptor_of(descriptors, value, i);
        if (!descriptor) continue;
        descriptor->weight += cfg_frequency(value->block);
        if (!descriptor->site) {
            descriptor->site = value->site;
            descriptor->block = value->block;
        }
        if (channel_is_cursor(descriptor->shape.channel))
            note_cursor_length(descriptors->module, descriptor, value);
    }
}

// A cursor's position is its register, so it must have one.
static int most_deserving_first(gconstpointer first, gconstpointer second) {
    const AsmDescriptor *a = *(AsmDescriptor *const *)first, *b = *(AsmDescriptor *const *)second;
    int cursors = channel_is_cursor(b->shape.channel) - channel_is_cursor(a->shape.channel);
    return cursors ? cursors : (a->weight < b->weight) - (a->weight > b->weight);
}

static bool give_registers(Descriptors *descriptors) {
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(descriptors->all, NULL, NULL);
    if (ranked->len > DSR_COUNT) {
        g_ptr_array_sort(ranked, most_deserving_first);
        const AsmDescriptor *first_left = ranked->pdata[FIRST_SCRATCH];
        if (channel_is_cursor(first_left->shape.channel))
            return diag_error(descriptors->module->diagnostics, first_left->shape.channel->span,
                              "too many iterators and streams are in use: the limit is %d",
                              FIRST_SCRATCH);
        g_ptr_array_set_size(ranked, FIRST_SCRATCH);
    }
    EACH (AsmDescriptor, descriptor, ranked) descriptor->number = 0;
    EACH (AsmDescriptor, descriptor, descriptors->all) {
        if (descriptor->number == UNSET) continue;
        descriptor->number = (int)descriptors->resident->len;
        g_ptr_array_add(descriptors->resident, descriptor);
    }
    return true;
}

bool plan_descriptors(Descriptors *descriptors, Module *module) {
    *descriptors = (Descriptors){module, arena_table(module->arena, hash_shape, same_shape),
                                 arena_list(module->arena), arena_list(module->arena),
                                 arena_table(module->arena, NULL, NULL)};
    EACH (Routine, routine, module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                if (ir_has(value, TRAIT_USES_DESCRIPTOR)) note_uses(descriptors, value);
    return give_registers(descriptors);
}

bool field_is_set_early(const AsmDescriptor *descriptor, DescriptorField field) {
    const Value *value = descriptor->shape.fields[field];
    if (field_is_fixed(value) || descriptor->number == UNSET) return false;
    return !value->block->loop || cfg_in_loop(value->block->loop, descriptor->block);
}
