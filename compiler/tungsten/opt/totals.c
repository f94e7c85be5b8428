// Scalar replacement: keeps a total, as in `sum[k] += x[i]`, in a register: it is loaded before the
// loop and stored after it. Needs `shared` to be known, and invariant addresses to be hoisted; may
// split edges.
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/accesses.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

static bool is_plain_access(const Value *value, Footprint footprint) {
    return ir_is_access(value) && !ir_is_guarded(value) &&
           footprints_are_equal(ir_footprint(value), footprint);
}

static bool has_no_alias(const Routine *routine, const Loop *loop, Footprint footprint) {
    EACH_LOOP_BLOCK (block, routine, loop)
        EACH_VALUE (value, block)
            if (!is_plain_access(value, footprint) &&
                (ir_may_read(value, footprint) || ir_may_write(value, footprint)))
                return false;
    return true;
}

static RecentAccesses find_totals(const Routine *routine, const Loop *loop) {
    RecentAccesses totals = {0};
    EACH_LOOP_BLOCK (block, routine, loop)
        EACH_VALUE (value, block)
            if (value->op == IR_STORE && is_invariant(loop, ir_arg(value, 0)) &&
                !value->memory.storage->shared && !accesses_find(&totals, ir_footprint(value)) &&
                (cfg_dominates(block, loop->latch) || is_in_bounds(value)))
                accesses_add(&totals, value);
    return totals;
}

static void keep_total(Module *module, Routine *routine, const Loop *loop, const Value *store) {
    Footprint footprint = ir_footprint(store);
    Width width = (Width)footprint.words;
    Memory local = {ir_storage_new(module, "total", width, routine), 0};
    EACH_LOOP_BLOCK (block, routine, loop) {
        EACH_VALUE (value, block) {
            if (!is_plain_access(value, footprint)) continue;
            value->memory = local;
            value->args[0] = ir_constant(module, WIDTH_16, 0);
        }
    }
    Builder builder = before_loop(module, routine, loop);
    builder.site = store->site;
    ir_store(&builder, local, NULL, ir_load(&builder, width, footprint.memory, footprint.index));
    builder.block = loop->latch->successors[1];
    builder.before = builder.block->first;
    ir_store(&builder, footprint.memory, footprint.index, ir_load(&builder, width, local, NULL));
}

// Only counted loops: one that may never end should leave its progress where the host can see it.
static bool may_keep_totals(const Routine *routine, const Loop *loop) {
    return loop_is_simple(routine, loop) && loop->latch->last->op == IR_BRANCH &&
           loop->latch->last->counted && !loop_may_hold(routine, loop, ir_may_stop);
}

static bool keep_totals_of(Module *module, Routine *routine) {
    bool changed = false;
    for (int i = (int)routine->loops->len - 1; i >= 0; i--) {
        const Loop *loop = routine->loops->pdata[i];
        if (!may_keep_totals(routine, loop)) continue;
        RecentAccesses totals = find_totals(routine, loop);
        int spare = totals.count ? spare_registers(routine, loop) : 0;
        for (int k = 0; k < totals.count; k++) {
            const Value *store = totals.items[k];
            Footprint footprint = ir_footprint(store);
            bool is_kept = footprint.memory.storage->owner && !footprint.memory.storage->variable;
            if (is_kept || footprint.words > spare || !has_no_alias(routine, loop, footprint))
                continue;
            remark_on_loop(module, loop, "%s is kept in a register",
                           footprint.memory.storage->name);
            keep_total(module, routine, loop, store);
            spare -= footprint.words;
            changed = true;
        }
    }
    return changed;
}

// So that there is a place for the stores.
static void give_loops_exits(Module *module, Routine *routine) {
    g_autoptr(GPtrArray) latches = g_ptr_array_new();
    EACH (Loop, loop, routine->loops) {
        if (may_keep_totals(routine, loop) && loop->latch->successors[1]->predecessor_count > 1)
            g_ptr_array_add(latches, loop->latch);
    }
    // Only now, as a new block puts the analysis of the loops out of date.
    EACH (Block, latch, latches) cfg_split_edge(module, routine, latch, latch->successors[1]);
    cfg_analyse(module, routine);
}

void keep_totals_in_registers(Module *module) {
    bool changed = false;
    EACH (Routine, routine, module->routines) {
        if (!routine->loops->len) continue;
        give_loops_exits(module, routine);
        changed |= keep_totals_of(module, routine);
    }
    if (changed) promote_storage(module);
}
