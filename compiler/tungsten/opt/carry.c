// Carries words of memory and results round a loop in registers. Needs `shared` to be known, and
// invariant addresses to be hoisted; adds phis, and storages for promote_storage.
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/opt/accesses.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/loops.h"
#include "compiler/tungsten/opt/passes.h"

// Totals, as in `sum[k] += x[i]`: loaded before the loop, and stored after it.

// The host may look after a fault.
static bool may_stop(const Value *value) {
    return value->op == IR_TRAP || ir_transfers(value) || ir_is_barrier(value) ||
           (ir_computes(value) && ir_has_effects(value));
}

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

static Accesses find_totals(const Routine *routine, const Loop *loop) {
    Accesses totals = {0};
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
           loop->latch->last->counted && !loop_holds(routine, loop, may_stop);
}

static bool keep_totals_of(Module *module, Routine *routine) {
    bool changed = false;
    for (int i = (int)routine->loops->len - 1; i >= 0; i--) {
        const Loop *loop = routine->loops->pdata[i];
        if (!may_keep_totals(routine, loop)) continue;
        Accesses totals = find_totals(routine, loop);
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

void keep_totals(Module *module) {
    bool changed = false;
    EACH (Routine, routine, module->routines) {
        if (!routine->loops->len) continue;
        give_loops_exits(module, routine);
        changed |= keep_totals_of(module, routine);
    }
    if (changed) promote_storage(module);
}

// Recurrences, as in `a[i] = a[i - 1] + b[i]`: a load of what the round before had in hand.

static Accesses known_at_end(const Block *block) {
    Accesses known = {0};
    EACH_VALUE (value, block) {
        accesses_forget(&known, value, ir_may_write);
        if (ir_is_access(value) && !ir_is_guarded(value)) accesses_add(&known, value);
    }
    return known;
}

static bool is_first_touch(const Value *load) {
    for (const Value *value = load->previous; value; value = value->previous)
        if (ir_may_write(value, ir_footprint(load))) return false;
    return true;
}

static bool carry_load(Builder *builder, const Loop *loop, const Accesses *known, Value *load) {
    Footprint next = ir_footprint(load);
    const Value *index = next.index;
    if (index->op != IR_PHI || index->block != loop->header) return false;
    next.index = ir_fold_index(builder->module, &next.memory, next_value(loop, index));
    Value *source = accesses_find(known, next);
    if (!source || source == load || !is_first_touch(load)) return false;
    // Unless its register is free by then, a value that is handed on costs a copy.
    if (source->op == IR_LOAD && source->next != loop->latch->last->previous) return false;
    builder->site = load->site;
    Value *phi = loop_phi(builder, loop,
                          ir_load(builder, load->width, load->memory, first_value(loop, index)));
    set_next_value(loop, phi, accessed_value(source));
    ir_replace(load, phi);
    return true;
}

// Work that the test did on the next round's values, as in `while (x * x < k) { x = x * x + c; }`.

enum { WINDOW = 32 }; // how far back from the test it is looked for

// The same operation on the first round's values or the next's, if it needs only phis and
// invariants.
static bool translate(const Loop *loop, const Value *value, bool first, Value *args[3]) {
    for (int i = 0; i < value->count; i++) {
        Value *arg = args[i] = ir_arg(value, i);
        if (is_invariant(loop, arg)) continue;
        if (arg->op != IR_PHI || arg->block != loop->header) return false;
        args[i] = first ? first_value(loop, arg) : next_value(loop, arg);
    }
    return true;
}

static bool carry_work(Builder *builder, const Loop *loop, Value *value) {
    Value *args[3] = {NULL}, next = {.op = value->op, .count = value->count, .args = args};
    // An addition would only give way to a copy.
    if (!ir_is_pure(builder->module, value) || value->width == WIDTH_PREDICATE ||
        value->op == OP_ADD16 || !translate(loop, value, false, args))
        return false;
    Value *source = loop->latch->last;
    for (int i = 0; source && !ir_same_computation(source, &next); i++)
        source = i < WINDOW ? source->previous : NULL;
    if (!source || source == value) return false;
    translate(loop, value, true, args);
    builder->site = value->site;
    Value *phi = loop_phi(builder, loop, ir_compute(builder, value->op, args[0], args[1], args[2]));
    set_next_value(loop, phi, source);
    ir_replace(value, phi);
    return true;
}

void carry_values(Module *module, Routine *routine) {
    EACH (Loop, loop, routine->loops) {
        if (!loop->latch || !loop_preheader(loop) || loop_holds(routine, loop, may_stop)) continue;
        Builder builder = before_loop(module, routine, loop);
        Accesses known = known_at_end(loop->latch);
        int spare = spare_registers(routine, loop);
        EACH_VALUE (value, loop->header) {
            if (value->width > spare) continue;
            if (value->op == IR_LOAD ? !carry_load(&builder, loop, &known, value)
                                     : !carry_work(&builder, loop, value))
                continue;
            remark_on_loop(module, loop, "a value is handed from round to round in a register");
            spare -= value->width;
            known = known_at_end(loop->latch);
        }
    }
}
