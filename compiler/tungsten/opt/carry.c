// Predictive commoning: hands values from one round of a loop to the next in registers. Needs
// `shared` to be known; adds phis.
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/accesses.h"
#include "compiler/tungsten/opt/passes.h"

enum {
    WINDOW = 32,       // how far back from the test its work is looked for
    LOAD_WINDOW = 256, // how far into the loop a load may be
};

// Recurrences, as in `a[i] = a[i - 1] + b[i]`: a load of what the round before had in hand.

static RecentAccesses known_at_end(const Block *block) {
    RecentAccesses known = {0};
    EACH_VALUE (value, block) {
        accesses_forget(&known, value, ir_may_write);
        if (ir_is_access(value) && !ir_is_guarded(value)) accesses_add(&known, value);
    }
    return known;
}

static bool is_first_touch(const Value *load) {
    const Value *value = load->previous;
    for (int i = 0; value && i < LOAD_WINDOW; i++, value = value->previous)
        if (ir_may_write(value, ir_footprint(load))) return false;
    return !value;
}

static bool carry_load(Builder *builder, const Loop *loop, const RecentAccesses *known,
                       Value *load) {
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
        if (!loop->latch || !loop_preheader(loop) || loop_may_hold(routine, loop, ir_may_stop))
            continue;
        Builder builder = before_loop(module, routine, loop);
        RecentAccesses known = known_at_end(loop->latch);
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
