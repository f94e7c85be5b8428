// Finds the `while` loops that count, so that they are vectorised and unrolled as `i in [a, b)` is.
// Needs the yields of loops that do not poll to be gone; changes no edge.
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

// `while (index < upper) { ...; index += step; }`, for a constant step, behind its guard.
typedef struct CountingLoop {
    LoopCounter counter;
    Value *next, *step;
} CountingLoop;

// The bound of `next < bound`, which `next <= constant` has too; or NULL.
static Value *strict_bound(Module *module, const Value *test) {
    if (test->op != OP_LT16 && test->op != OP_LTE16) return NULL;
    Value *bound = ir_arg(test, 1);
    if (test->op == OP_LT16) return bound;
    if (!ir_is_constant(bound) || bound->bits == INT16_MAX) return NULL;
    return ir_constant(module, WIDTH_16, bound->bits + 1);
}

static bool match_counting_loop(Module *module, const Loop *loop, const Conditions *conditions,
                                CountingLoop *counting) {
    const Value *branch = loop->latch->last;
    if (branch->op != IR_BRANCH || branch->counted || branch->negated ||
        loop->latch->successors[0] != loop->header)
        return false;
    Value *upper = strict_bound(module, ir_arg(branch, 0));
    Value *next = upper ? ir_arg(ir_arg(branch, 0), 0) : NULL;
    if (!next || !ir_adds_constant(next) || !is_invariant(loop, upper)) return false;
    Value *index = ir_arg(next, 0), *step = ir_arg(next, 1);
    if (index->op != IR_PHI || index->block != loop->header || next_value(loop, index) != next)
        return false;
    *counting = (CountingLoop){{index, first_value(loop, index), upper}, next, step};
    return decide_comparison(OP_LT16, counting->counter.lower, upper, conditions) == true;
}

// Whether the index rises to its bound without wrapping, in a number of rounds that fits.
static bool can_be_counted(const CountingLoop *counting, const Conditions *conditions) {
    int step = (int16_t)counting->step->bits;
    int64_t upper = bounds_of(counting->counter.upper, conditions).most;
    return step > 0 && upper - 1 + step <= INT16_MAX &&
           upper - bounds_of(counting->counter.lower, conditions).least <= INT16_MAX;
}

// Gives the loop an index that counts its rounds, of which the old one is then a multiple.
static LoopCounter count_rounds(Builder *before, const Loop *loop, CountingLoop *counting) {
    Value *one = ir_word(before, 1), *lower = counting->counter.lower;
    Value *last = ir_binary(before, OP_SUB16, counting->counter.upper, one);
    Value *later =
        ir_binary(before, OP_UDIV16, ir_binary(before, OP_SUB16, last, lower), counting->step);
    LoopCounter rounds = {.lower = ir_word(before, 0),
                          .upper = ir_binary(before, OP_ADD16, later, one)};

    Builder inside = *before;
    inside.block = loop->header;
    for (inside.before = loop->header->first; inside.before->op == IR_PHI;)
        inside.before = inside.before->next;
    rounds.index = loop_phi(&inside, loop, rounds.lower);
    Value *distance = ir_binary(&inside, OP_IMUL16, rounds.index, counting->step);
    ir_replace(counting->counter.index, ir_binary(&inside, OP_ADD16, distance, lower));

    Builder at_end = ir_before(before->module, before->routine, loop->latch->last);
    counting->next = ir_binary(&at_end, OP_ADD16, rounds.index, one);
    set_next_value(loop, rounds.index, counting->next);
    return rounds;
}

static bool count_loop(Module *module, Routine *routine, const Loop *loop) {
    Conditions conditions = conditions_at(loop_preheader(loop));
    CountingLoop counting;
    if (!match_counting_loop(module, loop, &conditions, &counting)) return false;
    if (!ir_equals(counting.step, 1)) {
        if (module->optimises_size || !can_be_counted(&counting, &conditions)) return false;
        Builder builder = before_loop(module, routine, loop);
        counting.counter = count_rounds(&builder, loop, &counting);
    }
    Value *branch = loop->latch->last;
    Builder builder = ir_before(module, routine, branch);
    branch->args[0] = ir_binary(&builder, OP_LT16, counting.next, counting.counter.upper);
    branch->counted = true;
    return true;
}

// Outer loops come first, as their bounds may settle those of the inner ones.
void count_loops(Module *module, Routine *routine) {
    bool changed = false;
    for (int i = (int)routine->loops->len - 1; i >= 0; i--) {
        const Loop *loop = routine->loops->pdata[i];
        if (loop_is_simple(routine, loop)) changed |= count_loop(module, routine, loop);
    }
    if (changed) analyse_and_simplify(module, routine);
}
