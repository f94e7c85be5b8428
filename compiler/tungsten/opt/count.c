// Finds the `while` loops that count, so that they are vectorised and unrolled as `i in [a, b)` is.
// Needs the yields of loops that do not poll to be gone; changes only their tests.
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/loops.h"
#include "compiler/tungsten/opt/passes.h"

// `i <= k` is `i < k + 1`.
static void make_strict(Module *module, Routine *routine, Value *branch) {
    const Value *test = ir_arg(branch, 0);
    if (test->op != OP_LTE16) return;
    Value *bound = ir_arg(test, 1);
    if (!ir_is_constant(bound) || bound->bits == INT16_MAX) return;
    Builder builder = ir_before(module, routine, branch);
    builder.site = test->site;
    branch->args[0] =
        ir_binary(&builder, OP_LT16, ir_arg(test, 0), ir_word(&builder, (int)bound->bits + 1));
}

static bool counts(const Loop *loop) {
    Counter counter;
    if (!cfg_counter(loop->latch->last, &counter) || !is_invariant(loop, counter.upper))
        return false;
    Premises premises = premises_at(loop_preheader(loop));
    return decide_comparison(OP_LT16, counter.lower, counter.upper, &premises) == true;
}

void count_loops(Module *module, Routine *routine) {
    EACH (Loop, loop, routine->loops) {
        if (!loop_is_simple(routine, loop)) continue;
        Value *branch = loop->latch->last;
        if (branch->op != IR_BRANCH || branch->counted) continue;
        make_strict(module, routine, branch);
        branch->counted = true; // or cfg_counter would not look
        branch->counted = counts(loop);
    }
    if (routine->loops->len) tidy_routine(module, routine);
}
