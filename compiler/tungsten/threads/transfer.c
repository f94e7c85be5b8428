#include "compiler/tungsten/threads/transfer.h"

#include "compiler/tungsten/ir/effects.h"

static bool is_queue(const Channel *channel) {
    return channel->kind == CHANNEL_SOCKET || channel->kind == CHANNEL_FIFO;
}

static bool is_last_act(const Value *value) {
    for (value = value->next; value->op == IR_JUMP;) value = value->block->successors[0]->first;
    return value->op == IR_RETURN;
}

// Whether `value` serves only `user`, and can be put off until there.
static bool can_join(const Value *value, const Value *user, const uint32_t *uses) {
    if (value->block != user->block || uses[value->id] != 1 ||
        !ir_same_line(value->site, user->site))
        return false;
    for (const Value *between = value->next; between != user; between = between->next)
        if (ir_has_effects(between) || (between->op == IR_LOAD && between->memory.storage->shared))
            return false;
    return true;
}

// The position among `sources` of the one take that can join `last`; 0 if there is none.
static int joining_take(Value *const *sources, int count, const Value *last, const uint32_t *uses) {
    for (int i = 0; i < count; i++)
        if (sources[i]->width == WIDTH_PREDICATE) return 0;
    for (int i = 0; i < count; i++)
        if (sources[i]->op == IR_TAKE && can_join(sources[i], last, uses)) return i + 1;
    return 0;
}

// Makes one instruction of a put or a store, the take that feeds it and an operation between.
static void fuse(Module *module, Routine *routine, Value *last, const uint32_t *uses) {
    Value *data = ir_arg(last, last->op == IR_STORE), *sources[3] = {data};
    int count = 1, take = 0;
    if (ir_computes(data) && can_join(data, last, uses)) {
        for (int i = 0; i < data->count; i++) sources[i] = ir_arg(data, i);
        take = joining_take(sources, data->count, last, uses);
    }
    bool operates = take;
    if (operates) {
        count = data->count;
    } else {
        sources[0] = data;
        take = joining_take(sources, 1, last, uses);
    }
    if (!take && last->op == IR_STORE) return;

    Builder builder = ir_before(module, routine, last);
    Value *fused = ir_vector(&builder, operates ? data->op : ir_move_opcode(data->width));
    Lane *lanes = fused->vector->lanes;
    if (last->op == IR_STORE) {
        lanes[0] = (Lane){LANE_MEMORY, .memory = last->memory};
        fused->args[VECTOR_LANES] = ir_arg(last, 0);
        fused->args[VECTOR_STRIDES] = ir_word(&builder, 1);
    } else {
        lanes[0] = (Lane){LANE_CHANNEL, last->control, .channel = last->channel};
    }
    for (int i = 1; i <= count; i++) {
        lanes[i].kind = i == take ? LANE_CHANNEL : LANE_SCALAR;
        if (i != take) fused->args[VECTOR_LANES + i] = sources[i - 1];
    }
    if (take) {
        lanes[take].channel = sources[take - 1]->channel;
        ir_remove(sources[take - 1]);
    }
    if (operates) ir_remove(data);
    ir_remove(last);
}

static bool can_run_alone(const Value *value) {
    if (value->op != IR_VECTOR || value->width || !is_last_act(value)) return false;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const Lane *lane = &value->vector->lanes[i];
        if (lane->kind == LANE_CHANNEL && !is_queue(lane->channel)) return false;
        if (lane->kind == LANE_MEMORY && storage_is_volatile(lane->memory.storage) && i == 0 &&
            ir_may_write_register(value, touches_routing))
            return false;
    }
    return true;
}

bool reduce_to_transfer(Module *module, Routine *routine) {
    if (routine->loops->len) return false;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    EACH_BLOCK (block, routine) {
        Value *last = block->last->previous;
        if (last && (last->op == IR_PUT || (last->op == IR_STORE && last->count == 2)) &&
            is_last_act(last))
            fuse(module, routine, last, uses);
    }
    bool transfers = false;
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (value->op >= IR_FLIP && value->op <= IR_ENDLESS) return false;
            if (!ir_transfers(value)) continue;
            if (!can_run_alone(value)) return false;
            transfers = true;
        }
    }
    return transfers;
}

void set_microthread(Routine *routine, int microthread) {
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (ir_transfers(value)) value->vector->microthread = microthread;
}
