// Unrolling of innermost loops. Needs threads to be allocated; adds blocks, within a budget that
// the free memory sets.
#include "compiler/tungsten/opt/unroll.h"

#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/ir/size.h"
#include "compiler/tungsten/opt/passes.h"

// Sizes are in instructions.
enum {
    MOST_FLAT = 48,         // the size of a loop that is unrolled completely
    MOST_FLAT_IF_FEW = 128, // the same, if it has no more than FEW_ROUNDS
    FEW_ROUNDS = 4,
    MOST_UNROLLED = 48, // the size of the rounds that share a test
    MOST_TESTED = 80,   // the same for those that keep their tests
    MOST_COPIES = 8,
    SHORT_TRANSFER = 4,
    COPIES_IF_UNKNOWN = 4, // when the number of rounds is not known
    MOST_LEVELS = 4,       // of a nest that is unrolled completely
};

// Copying rounds. Each way leaves cfg_analyse to be done again, though other loops may be copied
// first. All but the last put the copies in front of the loop's own body. That thus runs last, and
// what follows the loop needs no change.

typedef struct Copier {
    Module *module;
    Routine *routine;
    const Loop *loop;
    Value **copies;       // by value id: what stands for it in the round being made
    Block **block_copies; // the same, by block id
    Builder builder;      // appends to a block that is left open
} Copier;

static Value *copy_of(const Copier *copier, Value *value) {
    return is_invariant(copier->loop, value) ? value : copier->copies[value->id];
}

static void copy_edges(Copier *copier, const Block *block) {
    Block *copy = copier->block_copies[block->id];
    for (int i = 0; block != copier->loop->latch && i < ir_successor_count(block); i++)
        copy->successors[i] = copier->block_copies[block->successors[i]->id];
    if (block == copier->loop->header) return;
    copy->predecessor_count = copy->predecessor_room = block->predecessor_count;
    copy->predecessors = ARENA_NEW(copier->module->arena, Block *, block->predecessor_count);
    for (int i = 0; i < block->predecessor_count; i++)
        copy->predecessors[i] = copier->block_copies[block->predecessors[i]->id];
}

static void copy_code(Copier *copier, const Block *block) {
    const Loop *loop = copier->loop;
    EACH_VALUE (value, block) {
        if (value == loop->latch->last || (value->op == IR_PHI && block == loop->header)) continue;
        Value *copy = ir_clone(copier->module, copier->routine, value);
        for (int i = 0; i < copy->count; i++) copy->args[i] = copy_of(copier, copy->args[i]);
        ir_insert(copy, copier->block_copies[block->id], NULL);
        copier->copies[value->id] = copy;
    }
}

// The header's phis all take their next values at once.
static void advance_phis(Copier *copier) {
    const Loop *loop = copier->loop;
    g_autoptr(GPtrArray) nexts = g_ptr_array_new();
    EACH_PHI (phi, loop->header) g_ptr_array_add(nexts, copy_of(copier, next_value(loop, phi)));
    void **next = nexts->pdata;
    EACH_PHI (phi, loop->header) copier->copies[phi->id] = *next++;
}

// Appends rounds without their tests, starting from the copies of the header's phis.
static void copy_rounds(Copier *copier, int count) {
    const Loop *loop = copier->loop;
    Routine *routine = copier->routine;
    for (int round = 0; round < count; round++) {
        EACH_LOOP_BLOCK (block, routine, loop)
            copier->block_copies[block->id] = block == loop->header
                                                  ? copier->builder.block
                                                  : ir_block_new(copier->module, routine);
        EACH_LOOP_BLOCK (block, routine, loop) {
            copy_edges(copier, block);
            copy_code(copier, block);
        }
        copier->builder.block = copier->block_copies[loop->latch->id];
        advance_phis(copier);
    }
}

// Leaves the preheader open, and returns the block that now leads into the loop.
static Block *open_preheader(Copier *copier) {
    copier->builder = before_loop(copier->module, copier->routine, copier->loop);
    return cfg_split_block(copier->module, copier->routine,
                           g_steal_pointer(&copier->builder.before));
}

// Jumps to a new header, whose phis stand for the loop's. Their next values are left to set.
static Block *begin_loop(Copier *copier) {
    Builder *builder = &copier->builder;
    Block *header = ir_block_new(copier->module, copier->routine);
    ir_jump(builder, header);
    builder->block = header;
    EACH_PHI (phi, copier->loop->header)
        copier->copies[phi->id] =
            ir_emit(builder, IR_PHI, phi->width, first_value(copier->loop, phi), phi, NULL);
    return header;
}

// The loop must have more rounds than these.
static void peel_rounds(Copier *copier, int rounds) {
    const Loop *loop = copier->loop;
    Block *entry = open_preheader(copier);
    EACH_PHI (phi, loop->header) copier->copies[phi->id] = first_value(loop, phi);
    copy_rounds(copier, rounds);
    ir_jump(&copier->builder, entry);
    EACH_PHI (phi, loop->header) *entering_slot(loop, phi) = copier->copies[phi->id];
}

// Tests once in `factor` rounds, which must divide their number.
static void unroll_by(Copier *copier, int factor) {
    const Loop *loop = copier->loop;
    Block *entry = open_preheader(copier), *header = begin_loop(copier);
    copy_rounds(copier, factor - 1);
    ir_jump(&copier->builder, entry);
    EACH_PHI (phi, header) phi->args[1] = next_value(loop, phi->args[1]);
    EACH_PHI (phi, loop->header) ir_replace(phi, copier->copies[phi->id]);
    cfg_redirect(copier->module, loop->latch, loop->header, header);
}

// Adds such a loop in front, which leaves from one to `factor` rounds. That is a power of two.
static void prepend_unrolled_loop(Copier *copier, LoopCounter counter, int factor) {
    const Loop *loop = copier->loop;
    Builder *builder = &copier->builder;
    Block *entry = open_preheader(copier);
    Block *wide = ir_block_new(copier->module, copier->routine);
    Value *last = ir_binary(builder, OP_SUB16, counter.upper, ir_word(builder, 1));
    Value *rounds = ir_binary(builder, OP_AND16, ir_binary(builder, OP_SUB16, last, counter.lower),
                              ir_word(builder, -factor));
    ir_branch(builder, ir_binary(builder, OP_EQ16, rounds, ir_word(builder, 0)), true, wide, entry);
    builder->block = wide;
    Value *end = ir_binary(builder, OP_ADD16, counter.lower, rounds);
    Block *header = begin_loop(copier);
    copy_rounds(copier, factor);
    Value *again = ir_binary(builder, OP_LT16, copy_of(copier, counter.index), end);
    ir_branch(builder, again, false, header, entry)->counted = true;
    EACH_PHI (phi, header) phi->args[1] = copy_of(copier, phi->args[1]);
    EACH_PHI (phi, loop->header) {
        Value *start = ir_phi(builder, entry, phi->width);
        start->args[0] = first_value(loop, phi);
        start->args[1] = copy_of(copier, phi);
        *entering_slot(loop, phi) = start;
    }
}

// Gives each value of the body a phi of its own in `exit`, which has no predecessor yet.
static GPtrArray *make_exit_phis(Copier *copier, Block *exit, int ways) {
    GPtrArray *phis = g_ptr_array_new();
    EACH_VALUE (value, copier->loop->header) {
        if (value->width != WIDTH_16 && value->width != WIDTH_32) continue;
        Value *phi = ir_value_new(copier->module, copier->routine, IR_PHI, value->width, ways);
        phi->site = copier->builder.site;
        for (int i = 0; i < ways; i++) phi->args[i] = value;
        ir_insert(phi, exit, NULL);
        g_ptr_array_add(phis, value);
    }
    return phis;
}

// For a loop of one block, counted or not.
static void copy_body_with_tests(Copier *copier, int factor) {
    Block *body = copier->loop->header, *exit = ir_block_new(copier->module, copier->routine);
    Builder *builder = &copier->builder;
    const Value *branch = body->last;
    bool stays_first = body->successors[0] == body;
    open_preheader(copier);
    Block *header = begin_loop(copier);
    g_autoptr(GPtrArray) originals = make_exit_phis(copier, exit, factor);
    for (int round = 0; round < factor; round++) {
        copier->block_copies[body->id] = builder->block;
        copy_code(copier, body);
        EACH_PHI (phi, exit) phi->args[round] = copy_of(copier, phi->args[round]);
        Block *next = round + 1 < factor ? ir_block_new(copier->module, copier->routine) : header;
        builder->site = branch->site;
        ir_branch(builder, copy_of(copier, ir_arg(branch, 0)), branch->negated == stays_first, next,
                  exit);
        builder->block = next;
        advance_phis(copier);
    }
    EACH_PHI (phi, header) phi->args[1] = copy_of(copier, phi->args[1]);

    // What is left of the old body, its comparisons, follows the new loop and runs once.
    builder->block = exit;
    Value *phi = exit->first;
    EACH (Value, value, originals) {
        ir_replace(value, phi);
        phi = phi->next;
    }
    EACH_VALUE (value, body)
        if (value != branch && value->width != WIDTH_PREDICATE) ir_remove(value);
    cfg_unlink(body, body);
    ir_jump(builder, body);
}

// Choosing how far

// Each of these takes what it adds from `*budget`, and returns whether it unrolled the loop.
typedef bool Unroller(Copier *copier, int *budget);

// The copies of such an instruction share its descriptors, which the loop need not set.
static bool is_short_fixed_vector(const Value *value) {
    if (value->op != IR_VECTOR) return false;
    for (int i = 0; i < value->count; i++) {
        bool describes = i >= ARG_ELEMENTS || value->vector->operands[i].kind == VECTOR_MEMORY;
        const Value *arg = ir_arg(value, i);
        if (describes && !ir_is_constant(arg) && !is_invariant(value->block->loop, arg))
            return false;
    }
    return ir_is_constant(ir_arg(value, ARG_ELEMENTS)) &&
           ir_arg(value, ARG_ELEMENTS)->bits <=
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
static int counted_size(const Copier *copier, LoopCounter *counter) {
    int size = body_size(copier->routine, copier->loop);
    return size && unit_counter(copier->loop->latch->last, counter) ? size : 0;
}

// 0 if it is not known.
static int round_count(LoopCounter counter) {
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
    LoopCounter counter;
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
    if (!rounds) return most >= COPIES_IF_UNKNOWN ? COPIES_IF_UNKNOWN : 1;
    most = MIN(most, rounds / 2);
    for (int factor = most; factor > 1 && 2 * factor >= most; factor--)
        if (rounds % factor == 0) return factor;
    return most;
}

static bool unroll_partly(Copier *copier, int *budget) {
    LoopCounter counter;
    int size = counted_size(copier, &counter);
    if (!size) return false;
    int rounds = round_count(counter);
    int factor = unrolled_copies(size, rounds);
    if (factor < 2 || !afford(copier, budget, (factor + rounds % factor) * size)) return false;
    remark_on_loop(copier->module, copier->loop, "unrolled %d times", factor);
    loop_site(copier->loop)->copies = factor;
    if (rounds % factor) peel_rounds(copier, rounds % factor);
    if (rounds)
        unroll_by(copier, factor);
    else
        prepend_unrolled_loop(copier, counter, factor);
    return true;
}

static bool adds_constant_to(const Value *value, const Value *to) {
    return ir_adds_constant(value) && ir_arg(value, 0) == to;
}

// Whether the variable could be stepped once in several rounds, as all its users add constants.
static bool is_deferrable_counter(const Loop *loop, const Value *phi) {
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

// A loop that is not counted must test in every round, but its counters can wait until it ends.
static bool unroll_with_tests(Copier *copier, int *budget) {
    const Loop *loop = copier->loop;
    if (loop->count > 1 || loop->header->last->op != IR_BRANCH || tests_an_index(loop))
        return false;
    int size = body_size(copier->routine, loop) ? block_size(loop->header) : 0;
    int copies = size * MOST_COPIES <= MOST_TESTED ? MOST_COPIES : COPIES_IF_UNKNOWN;
    bool pays = false;
    if (size && size * copies <= MOST_TESTED)
        EACH_PHI (phi, loop->header) pays |= is_deferrable_counter(loop, phi);
    if (!pays || !afford(copier, budget, copies * size)) return false;
    remark_on_loop(copier->module, loop, "unrolled %d times, with its tests", copies);
    loop_site(loop)->copies = copies;
    copy_body_with_tests(copier, copies);
    return true;
}

static bool unroll_each(Module *module, Routine *routine, Unroller *unroll, int *budget) {
    g_autofree Value **copies = g_new(Value *, routine->value_count);
    g_autofree Block **block_copies = g_new(Block *, routine->blocks->len);
    bool changed = false;
    EACH (Loop, loop, routine->loops)
        changed |=
            unroll(&(Copier){module, routine, loop, copies, .block_copies = block_copies}, budget);
    if (changed) analyse_and_simplify(module, routine);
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
