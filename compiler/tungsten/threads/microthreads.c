#include "compiler/tungsten/threads/microthreads.h"

#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/effects.h"

static bool is_last_act(const Value *value) {
    for (value = value->next; value->op == IR_JUMP;) value = value->block->successors[0]->first;
    return value->op == IR_RETURN;
}

// Whether `value` serves only `user`, and can be put off until there.
static bool can_join(const Value *value, const Value *user, const uint32_t *uses) {
    if (value->op == IR_TAKE && value->contested) return false;
    if (value->block != user->block || uses[value->id] != 1 ||
        !ir_same_line(value->site, user->site))
        return false;
    for (const Value *between = value->next; between != user; between = between->next)
        if (ir_has_effects(between) || (between->op == IR_LOAD && between->memory.storage->shared))
            return false;
    return true;
}

static void walk_one_element(Builder *builder, Value *vector, int position, const Value *access) {
    vector->vector->operands[position] = (VectorOperand){VECTOR_MEMORY, .memory = access->memory};
    vector->args[ARG_OPERANDS + position] = ir_arg(access, 0);
    vector->args[ARG_STRIDES + position * MAX_RANK] = ir_word(builder, 1);
}

// The take among an operation's arguments that can join `last`, or NULL.
static Value *joining_take(const Value *operation, const Value *last, const uint32_t *uses) {
    if (!ir_computes(operation) || !can_join(operation, last, uses)) return NULL;
    Value *take = NULL;
    for (int i = 0; i < operation->count; i++) {
        Value *arg = ir_arg(operation, i);
        if (arg->width == WIDTH_PREDICATE) return NULL;
        if (arg->op == IR_TAKE && can_join(arg, last, uses)) take = arg;
    }
    return take;
}

static void fill_source(Builder *builder, Value *vector, int position, Value *source, bool joins) {
    if (!joins) {
        vector->vector->operands[position].kind = VECTOR_SCALAR;
        vector->args[ARG_OPERANDS + position] = source;
        return;
    }
    if (source->op == IR_TAKE)
        vector->vector->operands[position] =
            (VectorOperand){VECTOR_CHANNEL, .channel = source->channel};
    else
        walk_one_element(builder, vector, position, source);
    ir_remove(source);
}

// Makes one instruction of a put or a store, the take or load that feeds it, and an operation on a
// take.
static void fuse(Module *module, Routine *routine, Value *last, const uint32_t *uses) {
    Value *data = ir_data(last), *take = joining_take(data, last, uses);
    bool moves = data->op == IR_TAKE || (data->op == IR_LOAD && !ir_has_effects(data));
    bool joins = moves && can_join(data, last, uses);
    if (last->op == IR_STORE && !take && !(joins && data->op == IR_TAKE)) return;

    Builder builder = ir_before(module, routine, last);
    Value *fused = ir_vector(&builder, take ? data->op : ir_move_opcode(data->width));
    if (last->op == IR_STORE)
        walk_one_element(&builder, fused, 0, last);
    else
        fused->vector->operands[0] =
            (VectorOperand){VECTOR_CHANNEL, last->control, .channel = last->channel};
    for (int i = 0; take && i < data->count; i++)
        fill_source(&builder, fused, 1 + i, ir_arg(data, i), ir_arg(data, i) == take);
    if (take)
        ir_remove(data);
    else
        fill_source(&builder, fused, 1, data, joins);
    ir_remove(last);
}

static bool can_run_alone(const Value *value) {
    if (value->op != IR_VECTOR || value->width || !is_last_act(value)) return false;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const VectorOperand *operand = &value->vector->operands[i];
        if (operand->kind == VECTOR_CHANNEL && channel_is_cursor(operand->channel)) return false;
    }
    return !ir_may_write_register(value, touches_routing);
}

bool reduce_to_transfer(Module *module, Routine *routine) {
    if (routine->loops->len) return false;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    EACH_BLOCK (block, routine) {
        Value *last = block->last->previous;
        if (last &&
            ((last->op == IR_PUT && !last->contested) ||
             (last->op == IR_STORE && last->count == 2)) &&
            is_last_act(last))
            fuse(module, routine, last, uses);
    }
    bool transfers = false;
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (ir_has(value, TRAIT_RUNS_OTHER_CODE | TRAIT_MAY_STALL)) return false;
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
