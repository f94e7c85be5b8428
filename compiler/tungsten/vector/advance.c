// A vector that a loop moves along by a fixed step need not be pointed there in each round: its
// descriptor can keep its place, as an iterator's does, with the loop as one more dimension.
// Needs invariants to be hoisted.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/passes.h"
#include "compiler/tungsten/vector/vectorise.h"

enum { DEEPEST_ADDRESS = 8 };

typedef struct Advancing {
    Builder builder; // before the loop
    const Loop *loop;
    int spare_cursors;
} Advancing;

// What a value gains from each round to the next. False if that is not a constant.
static bool find_slope(const Loop *loop, const Value *value, int depth, int *slope) {
    *slope = 0;
    if (is_invariant(loop, value)) return true;
    if (value->op == IR_PHI) {
        const Value *next = value->block == loop->header ? next_value(loop, value) : NULL;
        if (!next || !ir_adds_constant(next) || ir_arg(next, 0) != value) return false;
        *slope = (int16_t)ir_arg(next, 1)->bits;
        return true;
    }
    int a, b;
    if (!depth || !ir_computes(value) || value->count != 2 ||
        !find_slope(loop, ir_arg(value, 0), depth - 1, &a) ||
        !find_slope(loop, ir_arg(value, 1), depth - 1, &b))
        return false;
    const Value *factor = ir_arg(value, 1);
    if (value->op == OP_ADD16 || value->op == OP_SUB16)
        *slope = (int16_t)(value->op == OP_ADD16 ? a + b : a - b);
    else if (ir_is_constant(factor) && value->op == OP_IMUL16)
        *slope = (int16_t)(a * factor->bits);
    else if (ir_is_constant(factor) && value->op == OP_SLL16 && factor->bits < 16)
        *slope = (int16_t)(a * (1U << factor->bits));
    else
        return false;
    return true;
}

static Value *in_first_round(Advancing *advancing, Value *value) {
    if (is_invariant(advancing->loop, value)) return value;
    if (value->op == IR_PHI) return first_value(advancing->loop, value);
    Value *first = in_first_round(advancing, ir_arg(value, 0));
    return ir_binary(&advancing->builder, value->op, first,
                     in_first_round(advancing, ir_arg(value, 1)));
}

static const Expr *number(Arena *arena, uint32_t bits) {
    return arena_copy(arena, &(Expr){EXPR_CONSTANT, SCALAR_XP, .bits = bits & UINT16_MAX},
                      sizeof(Expr));
}

static const Channel *new_cursor(Arena *arena, const Value *value, int position, int elements) {
    const Vector *vector = value->vector;
    Channel *cursor = ARENA_NEW(arena, Channel, 1);
    *cursor = (Channel){CHANNEL_ITERATOR, vector->operands[position].memory.storage->name,
                        value->site->span, .id = UNSET};
    Walk *walk = &cursor->walk;
    walk->rank = vector->rank + 1;
    walk->strides[0] = number(arena, elements);
    for (int level = 0; level < vector->rank; level++) {
        const Value *stride = ir_arg(value, ARG_STRIDES + position * MAX_RANK + level);
        walk->strides[vector->rank - level] = number(arena, stride->bits);
        walk->extents[vector->rank - level] =
            number(arena, ir_arg(value, ARG_EXTENTS + level)->bits);
    }
    return cursor;
}

static void advance_operand(Advancing *advancing, Value *value, int position) {
    Module *module = advancing->builder.module;
    VectorOperand *operand = &value->vector->operands[position];
    Value *index = ir_arg(value, ARG_OPERANDS + position);
    int slope, width = class_words(opcode_info[value->vector->opcode].classes[position]);
    if (operand->kind != VECTOR_MEMORY || storage_is_volatile(operand->memory.storage) ||
        !find_slope(advancing->loop, index, DEEPEST_ADDRESS, &slope) || !slope || slope % width ||
        advancing->spare_cursors <= 0)
        return;
    advancing->spare_cursors--;
    operand->channel = new_cursor(module->arena, value, position, slope / width);
    Value *start = in_first_round(advancing, index);
    Value *rewind = ir_emit(&advancing->builder, IR_REWIND, WIDTH_NONE, start, NULL, NULL);
    rewind->channel = operand->channel;
    rewind->memory = operand->memory;
    value->args[ARG_OPERANDS + position] = ir_word(&advancing->builder, 0);
}

static bool has_fixed_shape(const Value *value) {
    if (value->op != IR_VECTOR || value->vector->rank == MAX_RANK ||
        value->vector->microthread != UNSET)
        return false;
    for (int i = ARG_ELEMENTS; i < value->count; i++)
        if (!ir_is_constant(ir_arg(value, i))) return false;
    return true;
}

static int spare_cursors(const Module *module) {
    g_autoptr(GHashTable) cursors = g_hash_table_new(NULL, NULL);
    EACH (Routine, routine, module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                if (ir_has(value, TRAIT_SETS_CURSOR))
                    g_hash_table_add(cursors, (void *)value->channel);
    return MOST_CURSORS - module->program->channel_count - (int)g_hash_table_size(cursors);
}

static int deeper_first(gconstpointer first, gconstpointer second) {
    return cfg_depth((*(Loop *const *)second)->header) - cfg_depth((*(Loop *const *)first)->header);
}

void advance_vectors(Module *module) {
    int spare = INT_MAX;
    EACH (Routine, routine, module->routines) {
        if (!routine->loops->len) continue;
        if (spare == INT_MAX) spare = spare_cursors(module);
        g_autoptr(GPtrArray) loops = g_ptr_array_copy(routine->loops, NULL, NULL);
        g_ptr_array_sort(loops, deeper_first);
        int before = spare;
        EACH (Loop, loop, loops) {
            if (spare <= 0 || !loop_is_simple(routine, loop)) continue;
            Advancing advancing = {before_loop(module, routine, loop), loop, spare};
            EACH_LOOP_BLOCK (block, routine, loop) {
                if (block->loop != loop || !cfg_dominates(block, loop->latch)) continue;
                EACH_VALUE (value, block)
                    for (int i = 0; i < OPERAND_COUNT && has_fixed_shape(value); i++)
                        advance_operand(&advancing, value, i);
            }
            spare = advancing.spare_cursors;
        }
        if (spare < before) simplify_routine(module, routine);
    }
}
