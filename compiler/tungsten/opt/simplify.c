#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

// Real kernels settle in a few. A chain of loops that each decide the next would take one for each.
enum { MOST_ROUNDS = 8 };

// The one value that a phi can have, or NULL.
static Value *only_argument(const Value *phi) {
    Value *only = NULL;
    for (int i = 0; i < phi->count; i++) {
        Value *arg = ir_arg(phi, i);
        if (arg == phi || arg == only) continue;
        if (only) return NULL;
        only = arg;
    }
    return only;
}

static Value *simpler_value(Module *module, Routine *routine, Value *value) {
    if (value->op == IR_PHI) return only_argument(value);
    if (!ir_computes(value)) return NULL;
    Value *args[3] = {NULL};
    for (int i = 0; i < value->count; i++) args[i] = ir_arg(value, i);
    Builder builder = ir_before(module, routine, value);
    return ir_fold(&builder, value->op, args[0], args[1], args[2]);
}

// A test of `select(k, 0, p) == 0`, as a truth value makes, is a test of p.
static Value *tested_predicate(Value *test) {
    Value *predicate = ir_arg(test, test->count - 1);
    while (predicate->op == OP_EQ16 && ir_is_constant(ir_arg(predicate, 1))) {
        Value *choice = ir_arg(predicate, 0), *wanted = ir_arg(predicate, 1);
        if (choice->op != OP_SELECT16 || ir_arg(choice, 1) != wanted ||
            !ir_is_constant(ir_arg(choice, 0)) || ir_arg(choice, 0) == wanted)
            break;
        predicate = ir_arg(choice, 2);
        test->negated = !test->negated;
    }
    return test->args[test->count - 1] = predicate;
}

static bool closes_single_trip(Value *branch) {
    LoopCounter counter;
    return unit_counter(branch, &counter) && ir_is_constant(counter.lower) &&
           ir_equals(counter.upper, (uint16_t)(counter.lower->bits + 1));
}

// For a branch, a trap or a guarded store.
static bool fold_test(Value *test) {
    Value *predicate = tested_predicate(test);
    if (!ir_is_constant(predicate) && !closes_single_trip(test)) return false;
    bool holds = ir_is_constant(predicate) && predicate->bits != test->negated;
    if (test->op == IR_BRANCH) {
        cfg_unlink(test->block, test->block->successors[holds]);
        return true;
    }
    if (!holds) {
        ir_remove(test);
    } else if (test->op == IR_STORE) {
        test->count--;
        test->negated = false;
    }
    return false;
}

static void fold_indices(Module *module, Value *value) {
    if (value->memory.storage)
        value->args[0] = ir_fold_index(module, &value->memory, value->args[0]);
    for (int i = 0; value->op == IR_VECTOR && i < OPERAND_COUNT; i++) {
        VectorOperand *operand = &value->vector->operands[i];
        Value **index = &value->args[ARG_OPERANDS + i];
        if (operand->kind == VECTOR_MEMORY)
            *index = ir_fold_index(module, &operand->memory, *index);
    }
}

// Returns whether an edge or a phi went, which may open the way for more.
static bool fold_block(Module *module, Routine *routine, Block *block) {
    bool changed = false;
    EACH_VALUE (value, block) {
        Value *simpler = simpler_value(module, routine, value);
        if (simpler) {
            changed |= value->op == IR_PHI;
            ir_replace(value, simpler);
            continue;
        }
        fold_indices(module, value);
        if (ir_is_guarded(value) || value->op == IR_BRANCH || value->op == IR_TRAP)
            changed |= fold_test(value);
        if (value->op == IR_CHECK && is_sure_to_pass(value)) ir_remove(value);
    }
    return changed;
}

// Cutting off a dead block at once lets a chain of decided branches fold in one pass.
static bool cut_if_unreachable(Block *block) {
    for (int i = 0; i < block->predecessor_count; i++)
        if (block->predecessors[i]->id < block->id) return false;
    while (block->id && block->successors[0]) cfg_unlink(block, block->successors[0]);
    return block->id != 0;
}

static void remove_dead_code(Routine *routine) {
    g_autofree bool *live = g_new0(bool, routine->value_count);
    g_autofree Value **work = g_new(Value *, routine->value_count);
    int count = 0;
    live[0] = true;
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (ir_has_effects(value)) live[(work[count++] = value)->id] = true;
    while (count) {
        const Value *value = work[--count];
        for (int i = 0; i < value->count; i++) {
            Value *arg = ir_arg(value, i);
            if (!live[arg->id]) live[(work[count++] = arg)->id] = true;
        }
    }
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (!live[value->id]) ir_remove(value);
}

// Where a successor leads, if it does nothing on the way.
static Block *destination(Block *block) {
    bool passes = block->first->op == IR_JUMP && block->predecessor_count == 1;
    return passes ? block->successors[0] : block;
}

static bool drop_pointless_branch(Block *block) {
    if (block->last->op != IR_BRANCH) return false;
    Block *join = destination(block->successors[0]);
    if (join != destination(block->successors[1]) || join->first->op == IR_PHI) return false;
    cfg_unlink(block, block->successors[1]);
    return true;
}

static bool join_blocks(Routine *routine) {
    bool changed = false;
    EACH_BLOCK (block, routine) {
        while (block->last && block->last->op == IR_JUMP &&
               block->successors[0]->predecessor_count == 1) {
            cfg_merge_successor(block);
            changed = true;
        }
    }
    EACH_BLOCK (block, routine)
        if (block->last) changed |= drop_pointless_branch(block);
    return changed;
}

void simplify_routine(Module *module, Routine *routine) {
    bool changed = true;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = false;
        EACH_BLOCK (block, routine)
            changed |= cut_if_unreachable(block) || fold_block(module, routine, block);
        if (changed) cfg_analyse(module, routine);
        remove_dead_code(routine);
        changed |= join_blocks(routine);
        cfg_analyse(module, routine);
    }
}

void analyse_and_simplify(Module *module, Routine *routine) {
    routine->numbered = false;
    cfg_analyse(module, routine);
    simplify_routine(module, routine);
}
