#include "compiler/tungsten/back/descriptors.h"

#include "compiler/tungsten/ir/cfg.h"

#include <string.h>

static guint hash_shape(gconstpointer key) {
    const Shape *shape = key;
    guint hash = g_direct_hash(shape->channel) + g_direct_hash(shape->storage) + shape->offset;
    for (int i = 0; i < FIELD_COUNT; i++) hash = hash * 31 + g_direct_hash(shape->fields[i]);
    return hash;
}

static gboolean same_shape(gconstpointer a, gconstpointer b) {
    return !memcmp(a, b, sizeof(Shape));
}

static AsmDescriptor *add_descriptor(Descriptors *descriptors, const Shape *shape) {
    AsmDescriptor *descriptor = ARENA_NEW(descriptors->module->arena, AsmDescriptor, 1);
    *descriptor = (AsmDescriptor){*shape, .number = UNSET};
    g_ptr_array_add(descriptors->all, descriptor);
    return descriptor;
}

static AsmDescriptor *intern(Descriptors *descriptors, const Shape *shape) {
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
    Shape shape = {channel, start.storage, .offset = start.offset, .microthread = UNSET};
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

static Shape lane_shape(const Value *value, int position) {
    const Vector *vector = value->vector;
    const Lane *lane = &vector->lanes[position];
    if (lane->kind == LANE_CHANNEL)
        return (Shape){lane->channel, .microthread = vector->microthread, .sends = position == 0,
                       .control = lane->control};
    Shape shape = {.storage = lane->memory.storage,
                   .fields = {ir_arg(value, VECTOR_LANES + position)},
                   .offset = lane->memory.offset,
                   .rank = vector->rank,
                   .microthread = UNSET};
    for (int level = 0; level < vector->rank; level++) {
        if (level + 1 < vector->rank)
            shape.fields[FIELD_EXTENTS + level] = ir_arg(value, VECTOR_EXTENTS + level);
        shape.fields[FIELD_STRIDES + level] =
            ir_arg(value, VECTOR_STRIDES + position * MAX_RANK + level);
    }
    return shape;
}

// The operand that gives the count: one in memory if there is any, so that all the transfers on a
// queue can share its descriptor; UNSET if there are only cursors.
static int carrier(const Value *value) {
    int found = UNSET;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const Lane *lane = &value->vector->lanes[i];
        if (lane->kind == LANE_MEMORY) return i;
        if (lane->kind == LANE_CHANNEL && !channel_is_cursor(lane->channel)) found = i;
    }
    return found;
}

static AsmDescriptor *lane_descriptor(Descriptors *descriptors, const Value *value, int position) {
    const Lane *lane = &value->vector->lanes[position];
    if (lane->kind != LANE_MEMORY && lane->kind != LANE_CHANNEL) return NULL;
    if (channel_is_cursor(lane->channel)) return cursor_of(descriptors, lane->channel);
    Value *count = ir_arg(value, VECTOR_COUNT);
    Shape shape = lane_shape(value, position), carrying = lane_shape(value, carrier(value));
    if (same_shape(&shape, &carrying) || (lane->kind == LANE_MEMORY && ir_is_constant(count)))
        shape.fields[FIELD_LENGTH] = count;
    return intern(descriptors, &shape);
}

AsmDescriptor *descriptor_of(Descriptors *descriptors, const Value *value, int position) {
    if (value->op == IR_VECTOR) return lane_descriptor(descriptors, value, position);
    if (position || !ir_has(value, TRAIT_DESCRIBED)) return NULL;
    if (channel_is_cursor(value->channel)) return cursor_of(descriptors, value->channel);
    return intern(descriptors, &(Shape){value->channel, .microthread = UNSET,
                                        .sends = value->op == IR_PUT, .control = value->control});
}

AsmDescriptor *borrowed_length(Descriptors *descriptors, const Value *value) {
    if (carrier(value) != UNSET || ir_equals(ir_arg(value, VECTOR_COUNT), 1)) return NULL;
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
    if (ir_has(use, TRAIT_STEERS)) return;
    Value **length = &cursor->shape.fields[FIELD_LENGTH];
    Value *count =
        use->op == IR_VECTOR ? ir_arg(use, VECTOR_COUNT) : ir_constant(module, WIDTH_16, 1);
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
static int compare_claims(gconstpointer first, gconstpointer second) {
    const AsmDescriptor *a = *(AsmDescriptor *const *)first, *b = *(AsmDescriptor *const *)second;
    int cursors = channel_is_cursor(b->shape.channel) - channel_is_cursor(a->shape.channel);
    return cursors ? cursors : (a->weight < b->weight) - (a->weight > b->weight);
}

static bool give_registers(Descriptors *descriptors) {
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(descriptors->all, NULL, NULL);
    if (ranked->len > DSR_COUNT) {
        g_ptr_array_sort(ranked, compare_claims);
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
                if (ir_has(value, TRAIT_DESCRIBED)) note_uses(descriptors, value);
    return give_registers(descriptors);
}

bool field_is_set_early(const AsmDescriptor *descriptor, Field field) {
    const Value *value = descriptor->shape.fields[field];
    if (field_is_fixed(value) || descriptor->number == UNSET) return false;
    return !value->block->loop || cfg_in_loop(value->block->loop, descriptor->block);
}
