// Recognises a nest: counted loops, one inside the other, with all the work in the innermost.
#include "compiler/tungsten/vector/nest.h"

#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/opt/bounds.h"

static bool find_endless_counter(Level *level) {
    const Loop *loop = level->loop;
    const Block *before = loop->header->predecessors[loop->header->predecessors[0] == loop->latch];
    const Value *mark = before->last->previous;
    if (loop->latch->last->op != IR_JUMP || !mark || mark->op != IR_ENDLESS || !mark->bits)
        return false;
    EACH_PHI (phi, loop->header) {
        const Value *next = next_value(loop, phi);
        if (next->op == OP_ADD16 && ir_arg(next, 0) == phi && ir_equals(ir_arg(next, 1), 1))
            level->counter = (LoopCounter){phi, first_value(loop, phi), NULL};
    }
    return true;
}

static bool find_level(Level *level, Loop *loop) {
    *level = (Level){loop, .extent = UNKNOWN_EXTENT, .most = UNKNOWN_EXTENT};
    if (!loop->latch || loop->header->predecessor_count != 2) return false;
    LoopCounter *counter = &level->counter;
    if (!unit_counter(loop->latch->last, counter)) return find_endless_counter(level);
    int64_t most = bounds_of(counter->upper, NULL).most - bounds_of(counter->lower, NULL).least;
    level->most = (int)MAX(most, 1);
    if (ir_is_constant(counter->lower) && ir_is_constant(counter->upper))
        level->extent = level->most;
    else if (loop_site(loop)->most_rounds)
        level->most = MIN(level->most, loop_site(loop)->most_rounds);
    return true;
}

static bool find_levels(VectorNest *nest, Loop *loop) {
    Level levels[MAX_LEVELS];
    for (int depth = 0; loop; depth++) {
        if (depth == MAX_LEVELS) return reject(nest, "it nests too deeply");
        if (!find_level(&levels[depth], loop) || (depth && !levels[depth].counter.upper))
            return reject(nest,
                          depth ? "it holds a loop that is not counted" : "it is not counted");
        Loop *inner = NULL;
        for (int i = loop->first; i < loop->first + loop->count && !cfg_is_innermost(loop); i++) {
            Loop *other = ((Block *)nest->routine->blocks->pdata[i])->loop;
            if (other == loop) continue;
            if (inner) return reject(nest, "it holds several loops");
            inner = other;
            i += inner->count - 1;
        }
        nest->depth = depth + 1;
        loop = inner;
    }
    for (int i = 0; i < nest->depth; i++) nest->levels[i] = levels[nest->depth - 1 - i];
    nest->body = nest->levels[0].loop->header;
    nest->dependences = loop_site(outermost(nest))->dependences;
    return nest->levels[0].loop->count == 1 || reject(nest, "its body branches");
}

static const char *effect_obstacle(const Value *value) {
    switch (value->op) {
    case IR_LOAD:
    case IR_TAKE:
    case IR_PUT:
    case IR_TRAP:
    case IR_CHECK:
    case IR_WATCH: return NULL;
    case IR_STORE: return ir_is_guarded(value) ? "its body branches" : NULL;
    case IR_CALL: return "it calls a subroutine";
    case IR_SPAWN:
    case IR_JOIN: return "it starts threads";
    case IR_PROBE: return "it is being recorded";
    case IR_YIELD: return "it may be polling";
    default: return ir_is_inert(value) ? NULL : "it does more than compute";
    }
}

// Counts uses, and gathers what the body writes.
static bool count_uses_and_writes(VectorNest *nest, GPtrArray *written) {
    EACH_LOOP_BLOCK (block, nest->routine, outermost(nest))
        EACH_VALUE (value, block) nest->facts[value->id] = (ValueFacts){0};
    EACH_LOOP_BLOCK (block, nest->routine, outermost(nest)) {
        EACH_VALUE (value, block) {
            const char *obstacle = effect_obstacle(value);
            if (obstacle) return reject(nest, "%s", obstacle);
            if (block != nest->body && value != block->last && ir_has_effects(value) &&
                !is_check(value))
                return reject(nest, "it does work outside its inner loop");
            for (int i = 0; i < value->count; i++)
                if (cfg_in_loop(outermost(nest), ir_arg(value, i)->block))
                    nest->facts[ir_arg(value, i)->id].inner_uses++;
            nest->waits |= ir_transfers(value);
            nest->may_end_midway |= ir_transfers(value) && value->endless;
            const AccessPattern *pattern =
                value->op == IR_PUT ? channel_pattern(nest, value->channel) : NULL;
            if (pattern) g_ptr_array_add(written, pattern->storage);
            if (value->op == IR_STORE) g_ptr_array_add(written, value->memory.storage);
            if (written->len > MAX_STEPS) return reject(nest, "its body is too long");
        }
    }
    return true;
}

static bool stays_the_same(const VectorNest *nest, const Storage *storage,
                           const GPtrArray *written) {
    if (storage_is_volatile(storage) || (storage->shared && nest->waits)) return false;
    EACH (Storage, other, written)
        if (storages_may_overlap(storage, other)) return false;
    return true;
}

static Variation phi_variation(const VectorNest *nest, const Value *phi) {
    for (int i = 0; i < nest->depth; i++)
        if (phi->block == nest->levels[i].loop->header)
            return phi == nest->levels[i].counter.index ? INDEXED : CARRIED;
    for (int i = 0; i < phi->count; i++)
        if (variation_of(nest, ir_arg(phi, i)) != INVARIANT) return CARRIED;
    return INVARIANT;
}

static bool classify(VectorNest *nest, Value *value, const GPtrArray *written) {
    ValueFacts *facts = &nest->facts[value->id];
    if (value->op == IR_PHI) {
        facts->variation = phi_variation(nest, value);
        return true;
    }
    for (int i = 0; i < value->count; i++)
        facts->variation = MAX(facts->variation, variation_of(nest, ir_arg(value, i)));
    if (value->op == IR_TAKE) facts->variation = STREAMED;
    if (!ir_is_access(value)) return true;
    if (value->op == IR_LOAD && facts->variation == INVARIANT &&
        stays_the_same(nest, value->memory.storage, written))
        return true;
    facts->variation = STREAMED;
    facts->pattern = find_access_pattern(nest, value);
    return facts->pattern ||
           reject(nest, "the subscript of %s does not step evenly",
                  access_text(nest, &(AccessPattern){value, .storage = value->memory.storage}));
}

// Outside the innermost loop, a branch must go the same way in every round.
static bool check_branch(VectorNest *nest, const Block *block) {
    if (block == block->loop->latch || block->last->op != IR_BRANCH) return true;
    if (variation_of(nest, block->last) == INVARIANT && !is_endless(nest) &&
        cfg_in_loop(block->loop, block->successors[0]) &&
        cfg_in_loop(block->loop, block->successors[1]))
        return true;
    return reject(nest, "its body branches, or the bounds of its inner loop change");
}

static bool only_feeds(const VectorNest *nest, const Value *value, uint32_t count) {
    return nest->uses[value->id] == count;
}

// Whether `join` is `ran` after the loop, and `skipped` if its guard led past it.
static bool joins_after(const Loop *loop, const Value *join, const Value *ran,
                        const Value *skipped) {
    if (join->op != IR_PHI || join->count != 2 || join->block != loop->latch->successors[1])
        return false;
    int edge = cfg_predecessor_index(join->block, loop->latch);
    return ir_arg(join, edge) == ran && ir_arg(join, !edge) == skipped;
}

// Follows a running result outwards from level to level. At each, a phi hands it to the inner loop
// and takes it back, through a second phi if that loop may be skipped.
static bool thread_reduction(VectorNest *nest, Value *phi, Value *result) {
    for (int i = 1; i < nest->depth; i++) {
        const Loop *inner = nest->levels[i - 1].loop, *loop = nest->levels[i].loop;
        phi = first_value(inner, phi);
        if (phi->op != IR_PHI || phi->block != loop->header) return false;
        Value *back = next_value(loop, phi);
        bool skips = back != result;
        if (skips && !joins_after(inner, back, result, phi)) return false;
        if (!only_feeds(nest, phi, 1 + skips)) return false;
        nest->facts[phi->id].reduces = nest->facts[back->id].reduces = true;
        result = back;
    }
    return true;
}

static void find_reduction(VectorNest *nest, Value *phi) {
    Value *result = next_value(nest->levels[0].loop, phi);
    if (result->block != nest->body || !ir_computes(result)) return;
    // Only the phis may use it: an instruction gives just its last result.
    if (nest->facts[result->id].inner_uses != 1U + (nest->depth > 1)) return;
    uint32_t mentions = 0;
    for (int i = 0; i < result->count; i++) {
        const Value *arg = ir_arg(result, i);
        mentions += arg == phi;
        if (arg != phi && variation_of(nest, arg) == CARRIED) return;
    }
    if (mentions && only_feeds(nest, phi, mentions) && thread_reduction(nest, phi, result))
        nest->facts[phi->id].reduces = nest->facts[result->id].reduces = true;
}

static bool check_value(VectorNest *nest, const Value *value) {
    const ValueFacts *facts = &nest->facts[value->id];
    bool leaves = nest->uses[value->id] != facts->inner_uses;
    if (is_check(value)) return can_widen_check(nest, value);
    if (facts->variation == CARRIED && !facts->reduces)
        return reject(nest, "a scalar carries more than a simple reduction from round to round");
    if (facts->variation == INDEXED && (leaves || ir_may_fault(value)))
        return reject(nest, "it uses its index as a value");
    if (facts->variation != STREAMED) return true;
    if (value->block != nest->body && (value->op != IR_LOAD || leaves))
        return reject(nest, "it does work outside its inner loop");
    return value->width != WIDTH_PREDICATE || reject(nest, "it compares elements");
}

bool analyse_nest(VectorNest *nest, Loop *loop) {
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    if (!find_levels(nest, loop) || !count_uses_and_writes(nest, written)) return false;
    EACH_LOOP_BLOCK (block, nest->routine, outermost(nest)) {
        EACH_VALUE (value, block)
            if (!classify(nest, value, written)) return false;
        if (!check_branch(nest, block)) return false;
    }
    for (int i = 0; i + 1 < nest->depth; i++)
        if (variation_of(nest, nest->levels[i].counter.lower) != INVARIANT ||
            variation_of(nest, nest->levels[i].counter.upper) != INVARIANT)
            return reject(nest, "the bounds of its inner loop change");
    EACH_PHI (phi, nest->body)
        if (nest->facts[phi->id].variation == CARRIED) find_reduction(nest, phi);
    EACH_LOOP_BLOCK (block, nest->routine, outermost(nest))
        EACH_VALUE (value, block)
            if (!check_value(nest, value)) return false;
    return true;
}
