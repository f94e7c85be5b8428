// Drops the checks of subscripts that a branch or an earlier check has settled, and puts off those
// that a thread may never need.
#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"
#include "lib/machine/watch.h"

enum { FURTHEST_MOVE = 256 };

// `latest` has the last check of each value, by id.
static bool is_proved(const Value *check, Value *const *latest) {
    const Value *subscript = ir_arg(check, 0), *earlier = latest[subscript->id];
    if (subscript->id && earlier && earlier->words <= check->words &&
        cfg_dominates(earlier->block, check->block))
        return true;
    Conditions conditions = conditions_at(check->block);
    Bounds bounds = bounds_of(subscript, &conditions);
    return bounds.least >= 0 && bounds.most < check->words;
}

// A read that is made before its check is put in a loop of one round, or of none if the check
// would fail. Otherwise it could seem to race with whatever lies beside its array.
static void guard_early_reads(Module *module, Routine *routine, Value *check, const Value *wait) {
    for (Value *watch = check->next; watch != wait; watch = watch->next) {
        if (watch->op != IR_WATCH || watch_kind(watch->event) != WATCH_READ || watch->cursor)
            continue;
        Builder builder = ir_before(module, routine, watch);
        Value *is_inside =
            ir_binary(&builder, OP_LTU16, ir_arg(check, 0), ir_word(&builder, check->words));
        Value *none = ir_word(&builder, 0);
        Value *times = ir_select(&builder, is_inside, ir_word(&builder, 1), none);
        ir_emit(&builder, IR_WATCH, WIDTH_NONE, times, none, NULL)->event =
            watch_event(WATCH_LOOP, (int)watch_thread(watch->event));
    }
}

// The run may finish while an endless thread waits to receive. Its subscripts for that round are
// then not used, so they are checked after the wait, though before anything is stored or sent.
static void defer_check(Module *module, Routine *routine, Value *check) {
    Value *wait = NULL, *value = check->next;
    for (int i = 0; i < FURTHEST_MOVE; i++, value = value->next) {
        if (value->op == IR_TAKE && value->endless) wait = value;
        if (value->op != IR_TAKE && value->op != IR_WATCH && !ir_checks_subscript(value) &&
            ir_has_effects(value))
            break;
    }
    if (!wait) return;
    guard_early_reads(module, routine, check, wait);
    ir_move(check, check->block, wait->next);
}

void tidy_subscript_checks(Module *module, Routine *routine) {
    if (!module->options->check) return;
    g_autofree Value **latest = g_new0(Value *, routine->value_count);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (!ir_checks_subscript(value)) continue;
            if (is_proved(value, latest))
                ir_remove(value);
            else
                g_ptr_array_add(kept, latest[ir_arg(value, 0)->id] = value);
        }
    }
    // From the end, to keep their order.
    for (guint i = kept->len; i--;) defer_check(module, routine, kept->pdata[i]);
    cfg_analyse(module, routine);
}
