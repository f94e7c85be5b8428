// Strength reduction of induction variables. Needs invariants to be hoisted; adds phis, and may end
// a loop's being counted.
//
// What is linear in a loop's index, as most addresses are, can be stepped by one addition instead.
// Every operation takes a cycle, so that pays only if it replaces several, or if the index itself
// goes, because the test can use one of the new variables.
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

enum { LONGEST_STRIDE = 0x4000 };

// A value that is linear in the index.
typedef struct LinearValue {
    Value *value;
    Value *first, *end, *slope; // with the index at each bound; and the change from round to round
    int64_t other_uses;
    bool is_address; // of an access that is made in every round
} LinearValue;

typedef struct Induction {
    Builder builder; // before the loop
    const Loop *loop;
    LoopCounter counter;
    int step;
    GPtrArray *linears; // in order, the index first
    GHashTable *by_value;
} Induction;

static LinearValue *linear_of(const Induction *induction, const Value *value) {
    return g_hash_table_lookup(induction->by_value, value);
}

static bool is_linear(const Induction *induction, const Value *value) {
    if (!ir_computes(value) || value->count != 2) return false;
    bool varies[2];
    for (int i = 0; i < 2; i++) {
        varies[i] = linear_of(induction, ir_arg(value, i));
        if (!varies[i] && !is_invariant(induction->loop, ir_arg(value, i))) return false;
    }
    switch (value->op) {
    case OP_ADD16:
    case OP_SUB16: return varies[0] || varies[1];
    case OP_IMUL16: return varies[0] != varies[1];
    case OP_SLL16: return varies[0] && !varies[1];
    default: return false;
    }
}

static void add_linear(Induction *induction, Value *value, const uint32_t *uses) {
    LinearValue *linear = g_new(LinearValue, 1);
    *linear = (LinearValue){value, .other_uses = uses[value->id]};
    g_ptr_array_add(induction->linears, linear);
    g_hash_table_insert(induction->by_value, value, linear);
}

static void discount_arguments(const Induction *induction, const Value *value) {
    for (int i = 0; i < value->count; i++) {
        LinearValue *arg = linear_of(induction, ir_arg(value, i));
        if (arg) arg->other_uses--;
    }
}

static void find_linears(Induction *induction, const uint32_t *uses) {
    const Loop *loop = induction->loop;
    add_linear(induction, induction->counter.index, uses);
    EACH_LOOP_BLOCK (block, induction->builder.routine, loop) {
        if (block->loop != loop) continue;
        EACH_VALUE (value, block) {
            LinearValue *address =
                ir_is_access(value) ? linear_of(induction, ir_arg(value, 0)) : NULL;
            if (address && !ir_is_guarded(value) && cfg_dominates(block, loop->latch))
                address->is_address = true;
            if (!is_linear(induction, value)) continue;
            add_linear(induction, value, uses);
            discount_arguments(induction, value);
        }
    }
    discount_arguments(induction, induction->counter.index);
    const Value *test = ir_arg(loop->latch->last, 0);
    if (uses[test->id] == 1) discount_arguments(induction, test);
}

// Whether it is to have a variable of its own. Adding a constant costs as much as stepping it.
static bool is_stepped(const LinearValue *linear) {
    return linear->other_uses && linear->value->op != IR_PHI && !ir_adds_constant(linear->value);
}

static void pass_uses_through_constants(const Induction *induction) {
    for (int i = (int)induction->linears->len - 1; i > 0; i--) {
        const LinearValue *linear = induction->linears->pdata[i];
        if (linear->other_uses && ir_adds_constant(linear->value))
            linear_of(induction, ir_arg(linear->value, 0))->other_uses++;
    }
}

// Whatever of this goes unused is dropped again.
static void evaluate_before_loop(Induction *induction, LinearValue *linear) {
    Builder *builder = &induction->builder;
    const Value *value = linear->value;
    if (value->op == IR_PHI) {
        linear->first = induction->counter.lower;
        linear->end = induction->counter.upper;
        linear->slope = ir_word(builder, induction->step);
        return;
    }
    bool adds = value->op == OP_ADD16 || value->op == OP_SUB16;
    LinearValue args[2];
    for (int i = 0; i < 2; i++) {
        Value *arg = ir_arg(value, i);
        const LinearValue *known = linear_of(induction, arg);
        args[i] = known ? *known
                        : (LinearValue){arg, arg, arg, .slope = adds ? ir_word(builder, 0) : arg};
    }
    linear->first = ir_binary(builder, value->op, args[0].first, args[1].first);
    linear->end = ir_binary(builder, value->op, args[0].end, args[1].end);
    linear->slope = ir_binary(builder, value->op, args[0].slope, args[1].slope);
}

// It must not reach its last value early by wrapping round. An address would fault first.
static bool can_end_loop(const Induction *induction, const LinearValue *linear) {
    if (!is_stepped(linear) || !ir_is_constant(linear->slope)) return false;
    int64_t stride = ABS((int16_t)linear->slope->bits);
    int64_t span = bounds_of(induction->counter.upper, NULL).most -
                   bounds_of(induction->counter.lower, NULL).least;
    return stride && (span / induction->step * stride <= UINT16_MAX ||
                      (linear->is_address && stride <= LONGEST_STRIDE));
}

static void step_by_addition(Induction *induction, LinearValue *linear, bool ends_loop) {
    const Loop *loop = induction->loop;
    Value *branch = loop->latch->last;
    Builder builder = ir_before(induction->builder.module, induction->builder.routine, branch);
    Value *phi = loop_phi(&builder, loop, linear->first);
    Value *next = ir_binary(&builder, OP_ADD16, phi, linear->slope);
    set_next_value(loop, phi, next);
    ir_replace(linear->value, phi);
    if (!ends_loop) return;
    branch->args[0] = ir_binary(&builder, OP_EQ16, next, linear->end);
    branch->negated = true;
    branch->counted = false;
}

static void reduce(Induction *induction) {
    const LinearValue *index = induction->linears->pdata[0], *exit_variable = NULL;
    int operations = 0, variables = 0;
    EACH (LinearValue, linear, induction->linears) {
        evaluate_before_loop(induction, linear);
        operations += linear != index && !ir_adds_constant(linear->value);
        variables += is_stepped(linear);
        if (!exit_variable && !index->other_uses && can_end_loop(induction, linear))
            exit_variable = linear;
    }
    int added = variables - (exit_variable != NULL);
    if (added >= operations ||
        (added > 0 && added > spare_registers(induction->builder.routine, induction->loop)))
        return;
    remark_on_loop(induction->builder.module, induction->loop, "addresses are stepped");
    g_autoptr(GPtrArray) stepped = g_ptr_array_new();
    EACH (LinearValue, linear, induction->linears)
        if (is_stepped(linear)) g_ptr_array_add(stepped, linear);
    EACH (LinearValue, linear, stepped)
        step_by_addition(induction, linear, linear == exit_variable);
}

// Outer loops come first, so that the uses counted at the start hold for each loop's own values.
void reduce_inductions(Module *module, Routine *routine) {
    if (!routine->loops->len) return;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    for (int i = (int)routine->loops->len - 1; i >= 0; i--) {
        const Loop *loop = routine->loops->pdata[i];
        if (!loop_is_simple(routine, loop) || loop_may_hold(routine, loop, ir_is_barrier)) continue;
        g_autoptr(GPtrArray) linears = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GHashTable) by_value = g_hash_table_new(NULL, NULL);
        Induction induction = {before_loop(module, routine, loop), loop, .linears = linears,
                               .by_value = by_value};
        induction.step = stepping_counter(loop->latch->last, &induction.counter);
        if (!induction.step) continue;
        find_linears(&induction, uses);
        pass_uses_through_constants(&induction);
        reduce(&induction);
    }
    simplify_routine(module, routine);
}
