#include "compiler/tungsten/ir/effects.h"

#include "compiler/tungsten/ir/fold.h"

bool ir_may_fault(const Value *value) {
    if (!ir_computes(value) || !opcode_info[value->op].divides) return false;
    const Value *divisor = ir_arg(value, 1);
    return !ir_is_constant(divisor) || divisor->bits == 0;
}

bool ir_is_pure(const Module *module, const Value *value) {
    return ir_computes(value) && !ir_may_fault(value) &&
           !(module->rounding_changes && opcode_rounds(value->op));
}

bool ir_has_effects(const Value *value) {
    if (ir_computes(value)) return ir_may_fault(value);
    if (value->op == IR_LOAD) return storage_is_volatile(value->memory.storage);
    return ir_has(value, TRAIT_SIDE_EFFECT | TRAIT_TERMINATOR);
}

typedef bool ChannelTest(const Channel *channel);

static bool uses_channel(const Value *value, ChannelTest *test) {
    if (value->op == IR_TAKE || value->op == IR_PUT) return test(value->channel);
    for (int i = 0; value->op == IR_VECTOR && i < OPERAND_COUNT; i++) {
        const VectorOperand *operand = &value->vector->operands[i];
        if (operand->kind == VECTOR_CHANNEL && test(operand->channel)) return true;
    }
    return false;
}

static bool reaches_memory(const Channel *channel) { return channel->kind != CHANNEL_SOCKET; }

bool ir_transfers(const Value *value) { return uses_channel(value, channel_may_wait); }

void ir_visit_storages(const Value *value, StorageVisitor *visit, void *context) {
    switch (value->op) {
    case IR_LOAD:
    case IR_BIND:
    case IR_REWIND: visit(value->memory.storage, false, context); break;
    case IR_PROBE:
        if (value->memory.storage) visit(value->memory.storage, false, context);
        break;
    case IR_STORE:
    case IR_DESCRIBE: visit(value->memory.storage, true, context); break;
    case IR_VECTOR:
        for (int i = 0; i < OPERAND_COUNT; i++) {
            const VectorOperand *operand = &value->vector->operands[i];
            if (operand->kind == VECTOR_MEMORY) visit(operand->memory.storage, i == 0, context);
        }
        break;
    default: break;
    }
}

static void note_volatile(Storage *storage, bool writes, void *found) {
    (void)writes;
    *(bool *)found |= storage_is_volatile(storage);
}

static bool walks_moved_array(const Channel *channel) {
    return channel->kind == CHANNEL_ITERATOR && channel->walk.first->variable->rebased;
}

Storage *ir_walked_storage(const Module *module, const Channel *cursor) {
    if (walks_moved_array(cursor)) return module->anywhere;
    return module->channels[cursor->id].storage ?: module->indirect;
}

static bool walks_volatile(const Channel *channel) {
    if (channel->kind != CHANNEL_ITERATOR) return false;
    const Variable *variable = variable_root(channel->walk.first->variable);
    return walks_moved_array(channel) || variable->by_reference ||
           (variable->address >= MAPPED_FIRST && variable->address < MAPPED_CACHE);
}

bool ir_is_barrier(const Value *value) {
    if (ir_is_inert(value)) return false;
    if (ir_has(value, TRAIT_RUNS_OTHER_CODE)) return true;
    if (value->op == IR_VECTOR && value->vector->microthread != UNSET) return true;
    bool found = uses_channel(value, walks_volatile);
    ir_visit_storages(value, note_volatile, &found);
    return found;
}

bool ir_may_stop(const Value *value) {
    return value->op == IR_TRAP || ir_may_fault(value) || ir_transfers(value) ||
           ir_is_barrier(value);
}

Footprint ir_footprint(const Value *access) {
    int words = access->op == IR_LOAD    ? access->width
                : access->op == IR_STORE ? ir_arg(access, 1)->width
                                         : scalar_info[SCALAR_U64].words;
    return (Footprint){access->memory, ir_arg(access, 0), words};
}

static bool may_point_at(const Storage *pointee, const Storage *other) {
    if (pointee->kind == STORAGE_INDIRECT) return other->escapes || other->kind != STORAGE_PLAIN;
    // No program can know the address of the compiler's own words, or of a plain scalar.
    bool is_array = other->variable && other->variable->type->kind != TYPE_SCALAR;
    return pointee->kind == STORAGE_ANYWHERE &&
           (is_array || other->escapes || other->kind != STORAGE_PLAIN);
}

bool storages_may_overlap(const Storage *first, const Storage *second) {
    if (first == second || may_point_at(first, second) || may_point_at(second, first)) return true;
    return storage_is_fixed(first) && storage_is_fixed(second) &&
           words_overlap(first->address, (int)first->words, second->address, (int)second->words);
}

// A program knows how far apart these lie, so it may run past the end of one into the other.
static bool both_pinned(const Storage *first, const Storage *second) {
    return first->kind == STORAGE_PINNED && second->kind == STORAGE_PINNED;
}

static bool footprints_may_overlap(Footprint first, Footprint second) {
    const Storage *one = first.memory.storage, *other = second.memory.storage;
    if (one != other && !both_pinned(one, other)) return storages_may_overlap(one, other);
    if (!first.index || first.index != second.index) return true;
    int distance = other->address - one->address + second.memory.offset - first.memory.offset;
    return words_overlap(0, first.words, (int16_t)distance, second.words);
}

typedef struct OverlapQuery {
    const Storage *storage;
    bool writes, found;
} OverlapQuery;

static void note_overlap(Storage *storage, bool writes, void *context) {
    OverlapQuery *query = context;
    query->found |= writes == query->writes && (both_pinned(storage, query->storage) ||
                                                storages_may_overlap(storage, query->storage));
}

static bool may_touch(const Value *value, Footprint footprint, bool writes) {
    if (ir_is_inert(value)) return false;
    if (ir_is_barrier(value)) return true;
    const Storage *storage = footprint.memory.storage;
    if (ir_is_access(value))
        return writes == (value->op == IR_STORE) &&
               footprints_may_overlap(ir_footprint(value), footprint);
    // While a thread waits, others run; and should it wait for ever, or fault, the host looks.
    if ((value->op == IR_TRAP || ir_transfers(value)) && (storage->shared || !writes)) return true;
    // What an iterator or a FIFO lies in has escaped.
    if (uses_channel(value, reaches_memory) && (storage->escapes || storage->kind != STORAGE_PLAIN))
        return true;
    OverlapQuery query = {storage, writes, false};
    ir_visit_storages(value, note_overlap, &query);
    return query.found;
}

bool ir_may_read(const Value *value, Footprint footprint) {
    return may_touch(value, footprint, false);
}

bool ir_may_write(const Value *value, Footprint footprint) {
    return may_touch(value, footprint, true);
}

// An address that is reckoned from an array in memory is taken to stay in memory.
static bool starts_in_memory(const Value *index, int depth) {
    if (index->op == IR_ADDRESS) return true;
    return depth && index->op == OP_ADD16 &&
           (starts_in_memory(ir_arg(index, 0), depth - 1) ||
            starts_in_memory(ir_arg(index, 1), depth - 1));
}

static bool may_be_register(Footprint footprint, bool (*wanted)(int first, int count)) {
    const Storage *storage = footprint.memory.storage;
    if (!storage_is_volatile(storage)) return false;
    if (footprint.words && ir_is_constant(footprint.index))
        return wanted(
            (uint16_t)(storage->address + footprint.memory.offset + footprint.index->bits),
            footprint.words);
    if (storage->kind == STORAGE_REGISTERS) return wanted(storage->address, (int)storage->words);
    return !starts_in_memory(footprint.index, MAX_RANK);
}

bool ir_may_write_register(const Value *value, bool (*wanted)(int first, int count)) {
    if (value->op == IR_STORE || value->op == IR_DESCRIBE)
        return may_be_register(ir_footprint(value), wanted);
    if (value->op == IR_PUT) return walks_volatile(value->channel);
    if (value->op != IR_VECTOR) return false;
    const VectorOperand *operand = &value->vector->operands[0];
    if (operand->kind == VECTOR_CHANNEL) return walks_volatile(operand->channel);
    return operand->kind == VECTOR_MEMORY &&
           may_be_register((Footprint){operand->memory, ir_arg(value, ARG_OPERANDS), 0}, wanted);
}
