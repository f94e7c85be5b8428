#include "compiler/tungsten/back/banks.h"

#include "compiler/tungsten/ir/cfg.h"
#include "lib/timing.h"

enum { USUAL_COUNT = 16 }; // of a vector whose length is known only at run time

// Where an operand starts, less its index; or no storage.
static Memory start_of(const Module *module, const Lane *lane) {
    if (lane->kind == LANE_MEMORY) return lane->memory;
    bool walks = lane->kind == LANE_CHANNEL && lane->channel->kind == CHANNEL_ITERATOR;
    return walks ? module->channels[lane->channel->id] : (Memory){0};
}

static void note_user(Module *module, GPtrArray **users, Value *value) {
    Storage *sources[OPERAND_COUNT];
    int count = 0;
    for (int i = 1; i < OPERAND_COUNT; i++) {
        sources[count] = start_of(module, &value->vector->lanes[i]).storage;
        count += sources[count] != NULL;
    }
    for (int i = 0; count > 1 && i < count; i++) {
        GPtrArray **list = &users[sources[i]->id];
        if (!*list) *list = arena_list(module->arena);
        g_ptr_array_add(*list, value);
    }
}

GPtrArray **find_bank_users(Module *module) {
    GPtrArray **users = ARENA_NEW(module->arena, GPtrArray *, module->storages->len);
    EACH (Routine, routine, module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                if (value->op == IR_VECTOR) note_user(module, users, value);
    return users;
}

static double cycles_of(const Module *module, const Value *value) {
    const Vector *vector = value->vector;
    Access accesses[OPERAND_COUNT] = {{ACCESS_MEMORY, .stride = 1}};
    if (vector->lanes[0].kind == LANE_SCALAR) accesses[0].kind = ACCESS_SCALAR;
    for (int i = 1; i < OPERAND_COUNT; i++) {
        const Lane *lane = &vector->lanes[i];
        Memory start = start_of(module, lane);
        if (lane->kind == LANE_CHANNEL) accesses[i].kind = ACCESS_QUEUE;
        if (!start.storage) continue;
        if (start.storage->address == UNSET) return 0;
        const Value *stride = ir_arg(value, VECTOR_STRIDES + i * MAX_RANK);
        int elements =
            lane->kind == LANE_MEMORY && ir_is_constant(stride) ? (int16_t)stride->bits : 1;
        accesses[i] = (Access){ACCESS_MEMORY, start.storage->address + start.offset,
                               elements * class_words(opcode_info[vector->opcode].classes[i])};
    }
    const Value *count = ir_arg(value, VECTOR_COUNT);
    return cfg_frequency(value->block) * (ir_is_constant(count) ? count->bits : USUAL_COUNT) *
           vector_rate(vector->opcode, accesses);
}

double bank_cost(const Module *module, const GPtrArray *users) {
    double cost = 0;
    EACH (Value, value, users) cost += cycles_of(module, value);
    return cost / RATE_UNIT;
}
