// The checks of a nest that becomes vectors. Like all that is left of the nest, each runs once, for
// the first round; here it is widened to cover the rest.
#include "compiler/tungsten/vector/nest.h"

#include "lib/machine/watch.h"

static bool watches_access(const Value *watch) {
    WatchKind kind = watch_kind(watch->event);
    return kind == WATCH_READ || kind == WATCH_WRITE;
}

// A watch that follows a receive is judged when the instruction is over. One that is endless never
// is, so it may only hand on what it had at the start.
static bool can_widen_watch(VectorNest *nest, const Value *watch) {
    WatchKind kind = watch_kind(watch->event);
    bool signals = kind == WATCH_ACQUIRE || kind == WATCH_RELEASE;
    if (watch->stepwise && (nest->waits || !watches_access(watch)))
        return reject(nest, "each round must be checked for races");
    if (!signals && is_endless(nest))
        return reject(nest, "it is endless, and must be checked for races");
    return true;
}

bool can_widen_check(VectorNest *nest, const Value *check) {
    ValueFacts *facts = &nest->facts[check->id];
    if (check->op == IR_WATCH && !can_widen_watch(nest, check)) return false;
    if (ir_checks_subscript(check) && (nest->may_end_midway || is_endless(nest)))
        return reject(nest, "the run may finish before it comes to a bad subscript");
    if (facts->variation == INVARIANT) return true;
    if (facts->variation == INDEXED && (check->op == IR_WATCH || ir_checks_subscript(check)))
        facts->pattern = find_progression(nest, ir_arg(check, 0));
    return facts->pattern || reject(nest, "it checks another value in each round");
}

// Subscripts

// Goes on by steps of `pace` for at most `steps`, and no further than the first past `room`. So
// nothing wraps, and a fault names a subscript that the loop would have used.
static Value *distance(Builder *builder, Value *pace, Value *steps, Value *room) {
    Value *one = ir_word(builder, 1);
    Value *within = ir_binary(builder, OP_UDIV16, room, ir_binary(builder, OP_MAXU16, pace, one));
    steps = ir_binary(builder, OP_MINU16, steps, ir_binary(builder, OP_ADD16, within, one));
    return ir_binary(builder, OP_IMUL16, steps, pace);
}

static Value *check_also(Builder *builder, const Value *check, Value *subscript) {
    Value *copy = ir_clone(builder->module, builder->routine, check);
    copy->args[0] = subscript;
    ir_insert(copy, builder->block, builder->before);
    return subscript;
}

static void widen_subscript(Builder *builder, const Value *check, Value *const *strides,
                            Value *const *extents, int depth) {
    Value *least = ir_arg(check, 0), *most = least, *zero = ir_word(builder, 0);
    for (int level = 0; level < depth; level++) {
        if (!strides[level]) continue;
        Value *steps = ir_binary(builder, OP_SUB16, extents[level], ir_word(builder, 1));
        Value *up = ir_binary(builder, OP_MAX16, strides[level], zero);
        Value *down = ir_binary(builder, OP_SUB16, up, strides[level]);
        if (up != zero) {
            Value *room = ir_binary(builder, OP_SUB16, ir_word(builder, check->words - 1), most);
            Value *rise = distance(builder, up, steps, room);
            most = check_also(builder, check, ir_binary(builder, OP_ADD16, most, rise));
        }
        if (down != zero) {
            Value *fall = distance(builder, down, steps, least);
            least = check_also(builder, check, ir_binary(builder, OP_SUB16, least, fall));
        }
    }
}

// Watches

static void widen_watch(Builder *builder, Value *watch, Value *const *strides,
                        Value *const *extents, int depth) {
    for (int level = 0; level < depth; level++) {
        Value *stride = watch->cursor ? ir_word(builder, 0) : strides[level];
        if (!stride) continue;
        Value *loop = ir_emit(builder, IR_WATCH, WIDTH_NONE, extents[level], stride, NULL);
        loop->event = watch_event(WATCH_LOOP, (int)watch_thread(watch->event)) |
                      (watch->event & WATCH_SAME_INSTRUCTION);
    }
    ir_move(watch, builder->block, builder->before);
}

// Whatever races with a read also races with a write of the same words.
static bool is_covered_by_write(const Value *watch) {
    if (watch->op != IR_WATCH || watch_kind(watch->event) != WATCH_READ || watch->cursor)
        return false;
    for (const Value *later = watch->next; later; later = later->next)
        if (later->op == IR_WATCH && watch_kind(later->event) == WATCH_WRITE &&
            later->memory.storage == watch->memory.storage &&
            later->memory.offset == watch->memory.offset && ir_arg(later, 0) == ir_arg(watch, 0) &&
            ir_arg(later, 1) == ir_arg(watch, 1))
            return true;
    return false;
}

// The events of all rounds are told at once, so they take the order that makes no race up: what
// comes before the first receive stays there, then the accesses follow, and the sends come last.
static void order_watches(GPtrArray *checks) {
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    g_autoptr(GPtrArray) releases = g_ptr_array_new();
    uint32_t same_instruction = 0, kept = 0;
    EACH (Value, check, checks) {
        WatchKind kind = check->op == IR_WATCH ? watch_kind(check->event) : WATCH_KINDS;
        if (check->op == IR_WATCH) check->event |= same_instruction;
        if (kind == WATCH_ACQUIRE) same_instruction = WATCH_SAME_INSTRUCTION;
        if (kind == WATCH_RELEASE)
            g_ptr_array_add(releases, check);
        else if (kind <= WATCH_WRITE && !(check->cursor && channel_may_wait(check->cursor)))
            g_ptr_array_add(accesses, check);
        else
            checks->pdata[kept++] = check;
    }
    g_ptr_array_set_size(checks, (int)kept);
    g_ptr_array_extend(accesses, releases, NULL, NULL);
    EACH (Value, watch, accesses) watch->event |= same_instruction;
    g_ptr_array_extend(checks, accesses, NULL, NULL);
}

static void widen_check(VectorNest *nest, Builder *builder, Value *check, Value *const *extents) {
    const AccessPattern *pattern = nest->facts[check->id].pattern;
    Value *strides[MAX_LEVELS] = {NULL}; // NULL where it stands still
    builder->site = check->site;
    for (int level = 0; pattern && level < nest->depth; level++) {
        Value *stride = pattern_stride(nest, builder, pattern, level);
        strides[level] = ir_equals(stride, 0) ? NULL : stride;
    }
    if (check->op != IR_WATCH)
        widen_subscript(builder, check, strides, extents, nest->depth);
    else
        widen_watch(builder, check, strides, extents, watches_access(check) ? nest->depth : 0);
}

void widen_checks(VectorNest *nest, Value *rounds) {
    EACH_LOOP_BLOCK (block, nest->routine, outermost(nest)) {
        g_autoptr(GPtrArray) checks = g_ptr_array_new();
        EACH_VALUE (value, block) {
            if (is_covered_by_write(value))
                ir_remove(value);
            else if (value->op == IR_WATCH || ir_checks_subscript(value))
                g_ptr_array_add(checks, value);
        }
        if (!checks->len) continue;
        order_watches(checks);
        Builder builder = ir_before(nest->module, nest->routine, block->last);
        Value *extents[MAX_LEVELS] = {NULL};
        for (int level = 0; level < nest->depth; level++)
            if (cfg_in_loop(nest->levels[level].loop, block))
                extents[level] = level_extent(nest, &builder, level, rounds);
        EACH (Value, check, checks) widen_check(nest, &builder, check, extents);
    }
}
