// Unrolling of innermost counted loops. Needs threads to be allotted; adds blocks, within a budget
// that the free memory sets. A round's own bookkeeping takes five cycles.
//
// Copies always go in front of the loop's own body, which thus runs last, so that what follows the
// loop needs no change.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/opt/loops.h"
#include "compiler/tungsten/opt/passes.h"

// Sizes, in instructions
enum {
    BOOKKEEPING = 3,
    MOST_FLAT = 48,         // of a loop that is unrolled completely
    MOST_FLAT_IF_FEW = 128, // the same, if it has FEW_ROUNDS
    FEW_ROUNDS = 4,
    MOST_UNROLLED = 48, // of a longer round
    MOST_COPIES = 8,
    MOST_COPIES_IF_UNKNOWN = 4,
    MOST_LEVELS = 4, // of a nest that is unrolled completely
};

typedef struct Unrolling {
    Module *module;
    Routine *routine;
    int budget; // of instructions
    const Loop *loop;
    Value **copies;  // by value id: what stands for it in the round being made
    Block **twins;   // the same, by block id
    Builder builder; // appends to a block that is left open
} Unrolling;

// Copying

static Value *copy_of(const Unrolling *unrolling, Value *value) {
    return is_invariant(unrolling->loop, value) ? value : unrolling->copies[value->id];
}

static void copy_edges(Unrolling *unrolling, const Block *block) {
    Block *twin = unrolling->twins[block->id];
    for (int i = 0; block != unrolling->loop->latch && i < ir_successor_count(block); i++)
        twin->successors[i] = unrolling->twins[block->successors[i]->id];
    if (block == unrolling->loop->header) return;
    twin->predecessor_count = twin->predecessor_room = block->predecessor_count;
    twin->predecessors = ARENA_NEW(unrolling->module->arena, Block *, block->predecessor_count);
    for (int i = 0; i < block->predecessor_count; i++)
        twin->predecessors[i] = unrolling->twins[block->predecessors[i]->id];
}

static void copy_code(Unrolling *unrolling, const Block *block) {
    const Loop *loop = unrolling->loop;
    EACH_VALUE (value, block) {
        if (value == loop->latch->last || (value->op == IR_PHI && block == loop->header)) continue;
        Value *copy = ir_clone(unrolling->module, unrolling->routine, value);
        for (int i = 0; i < copy->count; i++) copy->args[i] = copy_of(unrolling, copy->args[i]);
        ir_insert(copy, unrolling->twins[block->id], NULL);
        unrolling->copies[value->id] = copy;
    }
}

// The header's phis all take their next values at once.
static void advance_phis(Unrolling *unrolling) {
    const Loop *loop = unrolling->loop;
    g_autoptr(GPtrArray) nexts = g_ptr_array_new();
    EACH_PHI (phi, loop->header) g_ptr_array_add(nexts, copy_of(unrolling, next_value(loop, phi)));
    void **next = nexts->pdata;
    EACH_PHI (phi, loop->header) unrolling->copies[phi->id] = *next++;
}

// Appends rounds without their tests, starting from the copies of the header's phis.
static void copy_rounds(Unrolling *unrolling, int count) {
    const Loop *loop = unrolling->loop;
    Routine *routine = unrolling->routine;
    for (int round = 0; round < count; round++) {
        EACH_LOOP_BLOCK (block, routine, loop)
            unrolling->twins[block->id] = block == loop->header
                                              ? unrolling->builder.block
                                              : ir_block_new(unrolling->module, routine);
        EACH_LOOP_BLOCK (block, routine, loop) {
            copy_edges(unrolling, block);
            copy_code(unrolling, block);
        }
        unrolling->builder.block = unrolling->twins[loop->latch->id];
        advance_phis(unrolling);
    }
}

// Leaves the preheader open, and returns the block that now leads into the loop.
static Block *open_preheader(Unrolling *unrolling) {
    unrolling->builder = before_loop(unrolling->module, unrolling->routine, unrolling->loop);
    return cfg_split_block(unrolling->module, unrolling->routine,
                           g_steal_pointer(&unrolling->builder.before));
}

// Jumps to a new header, whose phis stand for the loop's. Their next values are left to set.
static Block *begin_loop(Unrolling *unrolling) {
    Builder *builder = &unrolling->builder;
    Block *header = ir_block_new(unrolling->module, unrolling->routine);
    ir_jump(builder, header);
    builder->block = header;
    EACH_PHI (phi, unrolling->loop->header)
        unrolling->copies[phi->id] =
            ir_emit(builder, IR_PHI, phi->width, first_value(unrolling->loop, phi), phi, NULL);
    return header;
}

// The three ways

static void peel(Unrolling *unrolling, int rounds) {
    const Loop *loop = unrolling->loop;
    Block *entry = open_preheader(unrolling);
    EACH_PHI (phi, loop->header) unrolling->copies[phi->id] = first_value(loop, phi);
    copy_rounds(unrolling, rounds);
    ir_jump(&unrolling->builder, entry);
    EACH_PHI (phi, loop->header) *entering_slot(loop, phi) = unrolling->copies[phi->id];
}

// For a number of rounds that `factor` divides.
static void widen(Unrolling *unrolling, int factor) {
    const Loop *loop = unrolling->loop;
    Block *entry = open_preheader(unrolling), *header = begin_loop(unrolling);
    copy_rounds(unrolling, factor - 1);
    ir_jump(&unrolling->builder, entry);
    EACH_PHI (phi, header) phi->args[1] = next_value(loop, phi->args[1]);
    EACH_PHI (phi, loop->header) ir_replace(phi, unrolling->copies[phi->id]);
    cfg_redirect(unrolling->module, loop->latch, loop->header, header);
}

// For an unknown number: a wide loop comes first, and leaves from one to `factor` rounds.
static void precede(Unrolling *unrolling, Counter counter, int factor) {
    const Loop *loop = unrolling->loop;
    Builder *builder = &unrolling->builder;
    Block *entry = open_preheader(unrolling);
    Block *wide = ir_block_new(unrolling->module, unrolling->routine);
    Value *last = ir_binary(builder, OP_SUB16, counter.upper, ir_word(builder, 1));
    Value *rounds = ir_binary(builder, OP_AND16, ir_binary(builder, OP_SUB16, last, counter.lower),
                              ir_word(builder, -factor));
    ir_branch(builder, ir_binary(builder, OP_EQ16, rounds, ir_word(builder, 0)), true, wide, entry);
    builder->block = wide;
    Value *end = ir_binary(builder, OP_ADD16, counter.lower, rounds);
    Block *header = begin_loop(unrolling);
    copy_rounds(unrolling, factor);
    Value *again = ir_binary(builder, OP_LT16, copy_of(unrolling, counter.index), end);
    ir_branch(builder, again, false, header, entry)->counted = true;
    EACH_PHI (phi, header) phi->args[1] = copy_of(unrolling, phi->args[1]);
    EACH_PHI (phi, loop->header) {
        Value *start = ir_phi(builder, entry, phi->width);
        start->args[0] = first_value(loop, phi);
        start->args[1] = copy_of(unrolling, phi);
        *entering_slot(loop, phi) = start;
    }
}

// Choosing

// Each copy of a vector instruction would want descriptors of its own.
static bool resists_copying(const Value *value) {
    return ir_is_barrier(value) || (value->op > IR_PUT && value->op < IR_JUMP);
}

static int block_size(const Block *block) {
    int size = 0;
    EACH_VALUE (value, block) size += value->op != IR_PHI && value->op != IR_JUMP;
    return size;
}

// Of a round's work; 0 if the loop is not for unrolling. An empty loop is meant as a delay.
static int body_size(const Unrolling *unrolling, Counter *counter) {
    const Loop *loop = unrolling->loop;
    const Routine *routine = unrolling->routine;
    if (loop->has_inner || !loop_is_simple(routine, loop) ||
        !cfg_counter(loop->latch->last, counter) || loop_holds(routine, loop, resists_copying))
        return 0;
    int size = -BOOKKEEPING;
    EACH_LOOP_BLOCK (block, routine, loop) size += block_size(block);
    return MAX(size, 0);
}

// 0 if it is not known.
static int round_count(Counter counter) {
    if (!ir_is_constant(counter.lower) || !ir_is_constant(counter.upper)) return 0;
    return (uint16_t)(counter.upper->bits - counter.lower->bits);
}

static bool afford(Unrolling *unrolling, int size) {
    if (size > unrolling->budget) {
        remark_on_loop(unrolling->module, unrolling->loop, "not unrolled, for want of memory");
        return false;
    }
    unrolling->budget -= size;
    return true;
}

static bool unroll_completely(Unrolling *unrolling, Counter counter, int size) {
    int rounds = round_count(counter);
    if (!rounds || size > (rounds <= FEW_ROUNDS ? MOST_FLAT_IF_FEW : MOST_FLAT) / rounds ||
        !afford(unrolling, (rounds - 1) * size))
        return false;
    remark_on_loop(unrolling->module, unrolling->loop, "unrolled completely");
    peel(unrolling, rounds - 1);
    cfg_unlink(unrolling->loop->latch, unrolling->loop->header);
    return true;
}

// The largest factor that leaves nothing over, if that is not much less than `most`.
static int choose_factor(int rounds, int most) {
    for (int factor = most; 2 * factor > most; factor--)
        if (rounds % factor == 0) return factor;
    return most;
}

static bool unroll_partly(Unrolling *unrolling, Counter counter, int size) {
    int rounds = round_count(counter), most = MIN(MOST_UNROLLED / size, MOST_COPIES);
    if (most < 2 || (rounds && rounds < 4)) return false;
    int factor = rounds                           ? choose_factor(rounds, MIN(most, rounds / 2))
                 : most >= MOST_COPIES_IF_UNKNOWN ? MOST_COPIES_IF_UNKNOWN
                                                  : 0;
    if (!factor || !afford(unrolling, (factor + rounds % factor) * size)) return false;
    remark_on_loop(unrolling->module, unrolling->loop, "unrolled %d times", factor);
    if (rounds % factor) peel(unrolling, rounds % factor);
    if (rounds)
        widen(unrolling, factor);
    else
        precede(unrolling, counter, factor);
    return true;
}

static bool unroll_each(Unrolling *unrolling, bool (*unroll)(Unrolling *, Counter, int)) {
    Routine *routine = unrolling->routine;
    g_autofree Value **copies = unrolling->copies = g_new(Value *, routine->value_count);
    g_autofree Block **twins = unrolling->twins = g_new(Block *, routine->blocks->len);
    bool changed = false;
    EACH (Loop, loop, routine->loops) {
        Counter counter;
        unrolling->loop = loop;
        int size = body_size(unrolling, &counter);
        if (size) changed |= unroll(unrolling, counter, size);
    }
    if (changed) tidy_routine(unrolling->module, routine);
    return changed;
}

static void note_storage(Storage *storage, bool writes, void *used) {
    (void)writes;
    ((bool *)used)[storage->id] = true;
}

// Half of what seems free, as selection and spilling will add to the code.
static int instruction_budget(const Module *module) {
    g_autofree bool *used = g_new0(bool, module->storages->len);
    int64_t words = MEMORY_WORDS;
    EACH (Routine, routine, module->routines) {
        EACH_BLOCK (block, routine) {
            words -= (int64_t)INSTRUCTION_WORDS * block_size(block);
            EACH_VALUE (value, block) ir_visit_storages(value, note_storage, used);
        }
    }
    EACH (Storage, storage, module->storages)
        if (used[storage->id] || !storage_is_private(storage)) words -= storage->words;
    return module->frugal ? 0 : (int)MAX(words / INSTRUCTION_WORDS / 2, 0);
}

void unroll_loops(Module *module) {
    Unrolling unrolling = {module, .budget = instruction_budget(module)};
    bool flattened = false;
    EACH (Routine, routine, module->routines) {
        unrolling.routine = routine;
        for (int level = 0; level < MOST_LEVELS && unroll_each(&unrolling, unroll_completely);
             level++)
            flattened = true;
        unroll_each(&unrolling, unroll_partly);
    }
    if (flattened) promote_storage(module); // small arrays may now have constant subscripts only
}
