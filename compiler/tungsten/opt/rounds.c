#include "compiler/tungsten/opt/rounds.h"

static Value *copy_of(const Copier *copier, Value *value) {
    return is_invariant(copier->loop, value) ? value : copier->copies[value->id];
}

static void copy_edges(Copier *copier, const Block *block) {
    Block *twin = copier->twins[block->id];
    for (int i = 0; block != copier->loop->latch && i < ir_successor_count(block); i++)
        twin->successors[i] = copier->twins[block->successors[i]->id];
    if (block == copier->loop->header) return;
    twin->predecessor_count = twin->predecessor_room = block->predecessor_count;
    twin->predecessors = ARENA_NEW(copier->module->arena, Block *, block->predecessor_count);
    for (int i = 0; i < block->predecessor_count; i++)
        twin->predecessors[i] = copier->twins[block->predecessors[i]->id];
}

static void copy_code(Copier *copier, const Block *block) {
    const Loop *loop = copier->loop;
    EACH_VALUE (value, block) {
        if (value == loop->latch->last || (value->op == IR_PHI && block == loop->header)) continue;
        Value *copy = ir_clone(copier->module, copier->routine, value);
        for (int i = 0; i < copy->count; i++) copy->args[i] = copy_of(copier, copy->args[i]);
        ir_insert(copy, copier->twins[block->id], NULL);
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
            copier->twins[block->id] = block == loop->header
                                           ? copier->builder.block
                                           : ir_block_new(copier->module, routine);
        EACH_LOOP_BLOCK (block, routine, loop) {
            copy_edges(copier, block);
            copy_code(copier, block);
        }
        copier->builder.block = copier->twins[loop->latch->id];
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

void peel_rounds(Copier *copier, int rounds) {
    const Loop *loop = copier->loop;
    Block *entry = open_preheader(copier);
    EACH_PHI (phi, loop->header) copier->copies[phi->id] = first_value(loop, phi);
    copy_rounds(copier, rounds);
    ir_jump(&copier->builder, entry);
    EACH_PHI (phi, loop->header) *entering_slot(loop, phi) = copier->copies[phi->id];
}

void widen_loop(Copier *copier, int factor) {
    const Loop *loop = copier->loop;
    Block *entry = open_preheader(copier), *header = begin_loop(copier);
    copy_rounds(copier, factor - 1);
    ir_jump(&copier->builder, entry);
    EACH_PHI (phi, header) phi->args[1] = next_value(loop, phi->args[1]);
    EACH_PHI (phi, loop->header) ir_replace(phi, copier->copies[phi->id]);
    cfg_redirect(copier->module, loop->latch, loop->header, header);
}

void precede_loop(Copier *copier, Counter counter, int factor) {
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

void repeat_body(Copier *copier, int factor) {
    Block *body = copier->loop->header, *exit = ir_block_new(copier->module, copier->routine);
    Builder *builder = &copier->builder;
    const Value *branch = body->last;
    bool stays_first = body->successors[0] == body;
    open_preheader(copier);
    Block *header = begin_loop(copier);
    g_autoptr(GPtrArray) originals = make_exit_phis(copier, exit, factor);
    for (int round = 0; round < factor; round++) {
        copier->twins[body->id] = builder->block;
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
