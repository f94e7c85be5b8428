#include "compiler/tungsten/back/banks.h"

#include "compiler/tungsten/ir/cfg.h"

enum {
    USUAL_COUNT = 16, // of a vector whose length is known only at run time
    MOST_POINTED_AT = 32,
};

// Where an operand starts, less its index; or no storage.
static Memory start_of(const Module *module, const VectorOperand *operand) {
    if (operand->kind == VECTOR_MEMORY) return operand->memory;
    bool walks = operand->kind == VECTOR_CHANNEL && operand->channel->kind == CHANNEL_ITERATOR;
    return walks ? module->channels[operand->channel->id] : (Memory){0};
}

static void note_user(Module *module, GPtrArray **users, Value *value) {
    Storage *sources[OPERAND_COUNT];
    int count = 0;
    for (int i = 1; i < OPERAND_COUNT; i++) {
        sources[count] = start_of(module, &value->vector->operands[i]).storage;
        count += sources[count] != NULL;
    }
    for (int i = 0; count > 1 && i < count; i++) {
        GPtrArray **list = &users[sources[i]->id];
        if (!*list) *list = arena_list(module->arena);
        g_ptr_array_add(*list, value);
    }
}

// Such an array may be what a parameter stands for, or where `.base` has put another.
static bool may_be_pointed_at(const Storage *storage) {
    return storage->escapes && storage->kind == STORAGE_PLAIN &&
           storage->words > MAX_PROMOTED_WORDS;
}

GPtrArray **find_bank_users(Module *module) {
    GPtrArray **users = ARENA_NEW(module->arena, GPtrArray *, module->storages->len);
    EACH (Routine, routine, module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                if (value->op == IR_VECTOR) note_user(module, users, value);
    GPtrArray *pointers = users[module->indirect->id] ?: users[module->anywhere->id];
    int count = 0;
    EACH (Storage, storage, module->storages) {
        if (!pointers || !may_be_pointed_at(storage) || ++count > MOST_POINTED_AT) continue;
        if (!users[storage->id]) users[storage->id] = arena_list(module->arena);
    }
    return users;
}

bool vector_accesses(const Module *module, const Value *value, Access accesses[OPERAND_COUNT]) {
    const Vector *vector = value->vector;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const VectorOperand *operand = &vector->operands[i];
        Memory start = start_of(module, operand);
        accesses[i] =
            (Access){.kind = operand->kind == VECTOR_CHANNEL ? ACCESS_QUEUE : ACCESS_SCALAR};
        if (!start.storage) continue;
        if (i && start.storage->address == UNSET) return false;
        const Value *stride = ir_arg(value, ARG_STRIDES + i * MAX_RANK);
        int elements =
            operand->kind == VECTOR_MEMORY && ir_is_constant(stride) ? (int16_t)stride->bits : 1;
        // Nothing is known of a pointer's bank, so it is taken not to clash.
        int address =
            storage_is_pointee(start.storage) ? 2 * i + 1 : start.storage->address + start.offset;
        accesses[i] = (Access){ACCESS_MEMORY, address,
                               elements * class_words(opcode_info[vector->opcode].classes[i])};
    }
    return true;
}

// An array that a pointer leads to is read an element or so from where another is.
static double nearness(int first, int second) {
    int distance = (first - second) & (MEMORY_BANKS - 1);
    return 1.0 / (1 + MIN(distance, MEMORY_BANKS - distance));
}

// The odds that two operands come to share a bank, as rows of a likely length move them along.
static double odds_of_clash(int first, int second) {
    static const double odds[MEMORY_BANKS] = {1, 0.3, 0.1, 0.2, 0.5, 0.2, 0.1, 0.3};
    return odds[(first - second) & (MEMORY_BANKS - 1)];
}

static bool moves(const Value *value, int position) {
    return value->vector->operands[position].channel ||
           !ir_is_constant(ir_arg(value, ARG_OPERANDS + position));
}

static double cycles_of(const Module *module, const Value *value) {
    Access accesses[OPERAND_COUNT];
    if (!vector_accesses(module, value, accesses)) return 0;
    double rate = vector_rate(value->vector->opcode, accesses);
    for (int i = 2; i < OPERAND_COUNT; i++)
        if (accesses[i].kind == ACCESS_MEMORY && accesses[i - 1].kind == ACCESS_MEMORY &&
            (moves(value, i) || moves(value, i - 1)))
            rate += odds_of_clash(accesses[i].address, accesses[i - 1].address);
    const Value *count = ir_arg(value, ARG_ELEMENTS);
    return cfg_frequency(value->block) * (ir_is_constant(count) ? count->bits : USUAL_COUNT) * rate;
}

double bank_cost(const Module *module, const Storage *storage, const GPtrArray *users) {
    double cost = 0;
    EACH (Value, value, users) cost += cycles_of(module, value);
    if (!may_be_pointed_at(storage)) return cost / RATE_UNIT;
    EACH (Storage, other, module->storages)
        if (other != storage && may_be_pointed_at(other) && other->address != UNSET)
            cost += nearness(storage->address, other->address);
    return cost / RATE_UNIT;
}
