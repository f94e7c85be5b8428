// Value numbering. Needs `shared` to be known; changes no edge before it calls simplify_routine.
//
// Each instruction is simplified, and then gives way to an equal one that dominates it. A load
// gives way to what an earlier load or store of the same words had. Only the latest few accesses
// are remembered: that keeps the pass linear, and a value that waited longer would be spilled
// anyway.
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/accesses.h"
#include "compiler/tungsten/opt/algebra.h"
#include "compiler/tungsten/opt/passes.h"

typedef struct Numbering {
    Module *module;
    Routine *routine;
    GHashTable *computed;  // since the last barrier
    RecentAccesses *known; // by block id: those whose words still hold their value at its end
} Numbering;

static guint hash_computation(gconstpointer key) {
    const Value *value = key;
    guint hash = 0;
    for (int i = 0; i < value->count; i++) hash += g_direct_hash(ir_arg(value, i));
    return hash * 31 + value->op;
}

static gboolean equal_computations(gconstpointer first, gconstpointer second) {
    const Value *a = first, *b = second;
    if (a->op != IR_CHECK || b->op != IR_CHECK) return ir_same_computation(a, b);
    return a->check == b->check && a->words == b->words && ir_arg(a, 0) == ir_arg(b, 0);
}

// The vectoriser wants nothing to leave a loop that need not.
static bool may_flow(const Numbering *numbering, const Block *from, const Block *to) {
    return numbering->module->vectorised || !from->loop || cfg_in_loop(from->loop, to);
}

// A comparison is made again in each block that needs it, and should name that block's line.
static bool can_stand_for(const Numbering *numbering, const Value *earlier, const Value *value) {
    if (value->width == WIDTH_PREDICATE) return earlier->block == value->block;
    return cfg_dominates(earlier->block, value->block) &&
           may_flow(numbering, earlier->block, value->block);
}

// A division that would fault has done so the first time.
static void number_computation(Numbering *numbering, Value *value) {
    if (!ir_is_pure(numbering->module, value) && !opcode_info[value->op].divides) return;
    Value *earlier = g_hash_table_lookup(numbering->computed, value);
    if (earlier && can_stand_for(numbering, earlier, value))
        ir_replace(value, earlier);
    else
        g_hash_table_add(numbering->computed, value);
}

static void number_check(Numbering *numbering, Value *check) {
    const Value *earlier = g_hash_table_lookup(numbering->computed, check);
    if (earlier && cfg_dominates(earlier->block, check->block))
        ir_remove(check);
    else
        g_hash_table_add(numbering->computed, check);
}

static void number_access(Numbering *numbering, RecentAccesses *known, Value *access) {
    access->args[0] = ir_fold_index(numbering->module, &access->memory, access->args[0]);
    Value *earlier = accesses_find(known, ir_footprint(access));
    if (earlier && access->op == IR_LOAD) {
        ir_replace(access, accessed_value(earlier));
    } else if (earlier && accessed_value(earlier) == accessed_value(access) &&
               !access->memory.storage->shared) {
        ir_remove(access);
    } else {
        accesses_forget(known, access, ir_may_write);
        bool for_vectoriser = !numbering->module->vectorised && access->block->loop;
        if (access->op == IR_LOAD || (!ir_is_guarded(access) && !for_vectoriser))
            accesses_add(known, access);
    }
}

// Loops start afresh; hoist_invariants weighs what is worth a register throughout one.
static void enter_block(Numbering *numbering, const Block *block) {
    if (cfg_is_header(block)) {
        if (loop_may_hold(numbering->routine, block->loop, ir_is_barrier))
            g_hash_table_remove_all(numbering->computed);
        return;
    }
    RecentAccesses *known = &numbering->known[block->id];
    for (int i = 0; i < block->predecessor_count; i++) {
        const Block *from = block->predecessors[i];
        if (i == 0) *known = numbering->known[from->id];
        accesses_intersect(known, &numbering->known[from->id]);
        if (!may_flow(numbering, from, block)) known->count = 0;
    }
}

// Returns the next instruction to look at, which may be one that was made for this one.
static Value *number_value(Numbering *numbering, Value *value, const Conditions *conditions) {
    Block *block = value->block;
    Value *previous = value->previous, *next = value->next;
    RecentAccesses *known = &numbering->known[block->id];
    if (ir_computes(value)) {
        Builder builder = ir_before(numbering->module, numbering->routine, value);
        Value *simpler = simplify_algebra(&builder, value, conditions);
        if (simpler) {
            ir_replace(value, simpler);
            return previous ? previous->next : block->first;
        }
        number_computation(numbering, value);
    } else if (value->op == IR_CHECK) {
        number_check(numbering, value);
    } else if (ir_is_barrier(value)) {
        g_hash_table_remove_all(numbering->computed);
        known->count = 0;
    } else if (ir_is_access(value)) {
        number_access(numbering, known, value);
    } else {
        accesses_forget(known, value, ir_may_write);
    }
    return next;
}

void number_values(Module *module, Routine *routine) {
    if (routine->numbered && !routine->loops->len) return;
    g_autoptr(GHashTable) computed = g_hash_table_new(hash_computation, equal_computations);
    g_autofree RecentAccesses *known = g_new0(RecentAccesses, routine->blocks->len);
    Numbering numbering = {module, routine, computed, known};
    EACH_BLOCK (block, routine) {
        Conditions conditions = conditions_at(block);
        enter_block(&numbering, block);
        for (Value *value = block->first; value;)
            value = number_value(&numbering, value, &conditions);
    }
    simplify_routine(module, routine);
    routine->numbered = true;
}
