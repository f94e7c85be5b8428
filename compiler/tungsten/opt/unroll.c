// Unrolling of innermost loops. Needs threads to be allotted; adds blocks, within a budget that the
// free memory sets.
#include "compiler/tungsten/opt/unroll.h"

#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/size.h"
#include "compiler/tungsten/opt/passes.h"
#include "compiler/tungsten/opt/rounds.h"

// Sizes are in instructions.
enum {
    MOST_FLAT = 48,         // the size of a loop that is unrolled completely
    MOST_FLAT_IF_FEW = 128, // the same, if it has no more than FEW_ROUNDS
    FEW_ROUNDS = 4,
    MOST_UNROLLED = 48, // the size of the rounds that share a test
    MOST_TESTED = 80,   // the same for those that keep their tests
    MOST_COPIES = 8,
    SHORT_TRANSFER = 4,
    BLIND_COPIES = 4, // when the number of rounds is not known
    MOST_LEVELS = 4,  // of a nest that is unrolled completely
};

// Each of these takes what it adds from `*budget`, and returns whether it unrolled the loop.
typedef bool Unroller(Copier *copier, int *budget);

// The copies of such an instruction share its descriptors, which the loop need not set.
static bool is_short_fixed_vector(const Value *value) {
    if (value->op != IR_VECTOR) return false;
    for (int i = 0; i < value->count; i++) {
        bool describes = i >= VECTOR_COUNT || value->vector->lanes[i].kind == LANE_MEMORY;
        const Value *arg = ir_arg(value, i);
        if (describes && !ir_is_constant(arg) && !is_invariant(value->block->loop, arg))
            return false;
    }
    return ir_is_constant(ir_arg(value, VECTOR_COUNT)) &&
           ir_arg(value, VECTOR_COUNT)->bits <=
               (ir_transfers(value) ? SHORT_TRANSFER : SHORT_VECTOR);
}

static bool resists_copying(const Value *value) {
    bool is_plain =
        ir_is_inert(value) || ir_is_access(value) || value->op == IR_TAKE || value->op == IR_PUT;
    return ir_is_barrier(value) || !(is_plain || is_short_fixed_vector(value));
}

// Of a round's work; 0 if the loop is not for unrolling. An empty loop is meant as a delay.
static int body_size(const Routine *routine, const Loop *loop) {
    if (!cfg_is_innermost(loop) || !loop_is_simple(routine, loop) ||
        loop_may_hold(routine, loop, resists_copying))
        return 0;
    int size = -BOOKKEEPING;
    EACH_LOOP_BLOCK (block, routine, loop) size += block_size(block);
    return MAX(size, 0);
}

// The same, but only for a counted loop.
static int counted_size(const Copier *copier, Counter *counter) {
    int size = body_size(copier->routine, copier->loop);
    return size && unit_counter(copier->loop->latch->last, counter) ? size : 0;
}

// 0 if it is not known.
static int round_count(Counter counter) {
    if (!ir_is_constant(counter.lower) || !ir_is_constant(counter.upper)) return 0;
    return (uint16_t)(counter.upper->bits - counter.lower->bits);
}

static bool afford(const Copier *copier, int *budget, int size) {
    if (size > *budget) {
        remark_on_loop(copier->module, copier->loop, "not unrolled, for want of memory");
        return false;
    }
    *budget -= size;
    return true;
}

bool unrolls_completely(int size, int rounds) {
    return rounds && size <= (rounds <= FEW_ROUNDS ? MOST_FLAT_IF_FEW : MOST_FLAT) / rounds;
}

// Multiples of the index, which are constants in each copy.
static int count_multiples(const Loop *loop, const Value *index) {
    int count = 0;
    EACH_VALUE (value, loop->header)
        count += (value->op == OP_SLL16 || value->op == OP_IMUL16) && ir_arg(value, 0) == index &&
                 ir_is_constant(ir_arg(value, 1));
    return count;
}

static bool unroll_completely(Copier *copier, int *budget) {
    Counter counter;
    int size = counted_size(copier, &counter), rounds = size ? round_count(counter) : 0;
    if (rounds) size = MAX(size - count_multiples(copier->loop, counter.index), 1);
    if (!unrolls_completely(size, rounds) || !afford(copier, budget, (rounds - 1) * size))
        return false;
    remark_on_loop(copier->module, copier->loop, "unrolled completely");
    peel_rounds(copier, rounds - 1);
    cfg_unlink(copier->loop->latch, copier->loop->header);
    return true;
}

// The largest factor that leaves nothing over, if that is not much less than the most.
int unrolled_copies(int size, int rounds) {
    int most = MIN(MOST_UNROLLED / size, MOST_COPIES);
    if (!rounds) return most >= BLIND_COPIES ? BLIND_COPIES : 1;
    most = MIN(most, rounds / 2);
    for (int factor = most; factor > 1 && 2 * factor >= most; factor--)
        if (rounds % factor == 0) return factor;
    return most;
}

static bool unroll_partly(Copier *copier, int *budget) {
    Counter counter;
    int size = counted_size(copier, &counter);
    if (!size) return false;
    int rounds = round_count(counter);
    int factor = unrolled_copies(size, rounds);
    if (factor < 2 || !afford(copier, budget, (factor + rounds % factor) * size)) return false;
    remark_on_loop(copier->module, copier->loop, "unrolled %d times", factor);
    loop_site(copier->loop)->copies = factor;
    if (rounds % factor) peel_rounds(copier, rounds % factor);
    if (rounds)
        widen_loop(copier, factor);
    else
        precede_loop(copier, counter, factor);
    return true;
}

static bool adds_constant_to(const Value *value, const Value *to) {
    return ir_adds_constant(value) && ir_arg(value, 0) == to;
}

// Whether the variable could be stepped once in several rounds, as all its users add constants.
static bool is_tally(const Loop *loop, const Value *phi) {
    const Value *next = next_value(loop, phi);
    if (!adds_constant_to(next, phi)) return false;
    EACH_VALUE (value, loop->header) {
        for (int i = ir_is_access(value); value != phi && i < value->count; i++) {
            const Value *arg = ir_arg(value, i);
            if ((arg == phi || arg == next) && !adds_constant_to(value, arg)) return false;
        }
    }
    return true;
}

// Such a loop has been unrolled already, if that pays.
static bool tests_an_index(const Loop *loop) {
    const Value *test = ir_arg(loop->latch->last, 0);
    EACH_PHI (phi, loop->header)
        if (test->count && adds_constant_to(ir_arg(test, 0), phi)) return true;
    return false;
}

// A loop that is not counted must test in every round, but its tallies can wait until it ends.
static bool unroll_with_tests(Copier *copier, int *budget) {
    const Loop *loop = copier->loop;
    if (loop->count > 1 || loop->header->last->op != IR_BRANCH || tests_an_index(loop))
        return false;
    int size = body_size(copier->routine, loop) ? block_size(loop->header) : 0;
    int copies = size * MOST_COPIES <= MOST_TESTED ? MOST_COPIES : BLIND_COPIES;
    bool pays = false;
    if (size && size * copies <= MOST_TESTED)
        EACH_PHI (phi, loop->header) pays |= is_tally(loop, phi);
    if (!pays || !afford(copier, budget, copies * size)) return false;
    remark_on_loop(copier->module, loop, "unrolled %d times, with its tests", copies);
    loop_site(loop)->copies = copies;
    repeat_body(copier, copies);
    return true;
}

static bool unroll_each(Module *module, Routine *routine, Unroller *unroll, int *budget) {
    g_autofree Value **copies = g_new(Value *, routine->value_count);
    g_autofree Block **twins = g_new(Block *, routine->blocks->len);
    bool changed = false;
    EACH (Loop, loop, routine->loops)
        changed |= unroll(&(Copier){module, routine, loop, copies, .twins = twins}, budget);
    if (changed) tidy_routine(module, routine);
    return changed;
}

void unroll_loops(Module *module) {
    int budget = words_to_spend(module) / INSTRUCTION_WORDS;
    bool flattened = false;
    EACH (Routine, routine, module->routines) {
        for (int level = 0; level < MOST_LEVELS; level++) {
            if (!unroll_each(module, routine, unroll_completely, &budget)) break;
            flattened = true;
        }
        unroll_each(module, routine, unroll_partly, &budget);
    }
    if (flattened) promote_storage(module); // small arrays may now have constant subscripts only
}

void unroll_uncounted_loops(Module *module) {
    int budget = words_to_spend(module) / INSTRUCTION_WORDS;
    EACH (Routine, routine, module->routines)
        unroll_each(module, routine, unroll_with_tests, &budget);
}
