#include "compiler/tungsten/ir/cfg.h"

#include "compiler/tungsten/ir/build.h"

int cfg_predecessor_index(const Block *block, const Block *predecessor) {
    int index = 0;
    while (block->predecessors[index] != predecessor) index++;
    return index;
}

static void add_predecessor(Module *module, Block *to, Block *from) {
    if (to->predecessor_count == to->predecessor_room) {
        to->predecessor_room = MAX(2, 2 * to->predecessor_room);
        Block **grown = ARENA_NEW(module->arena, Block *, to->predecessor_room);
        for (int i = 0; i < to->predecessor_count; i++) grown[i] = to->predecessors[i];
        to->predecessors = grown;
    }
    to->predecessors[to->predecessor_count++] = from;
}

static void drop_predecessor(Block *to, const Block *from) {
    int index = cfg_predecessor_index(to, from), last = --to->predecessor_count;
    to->predecessors[index] = to->predecessors[last];
    EACH_PHI (phi, to) {
        phi->args[index] = phi->args[last];
        phi->count = last;
    }
}

void cfg_link(Module *module, Block *from, Block *to) {
    from->successors[from->successors[0] != NULL] = to;
    add_predecessor(module, to, from);
}

void cfg_redirect(Module *module, Block *from, Block *old, Block *to) {
    drop_predecessor(old, from);
    from->successors[from->successors[0] != old] = to;
    add_predecessor(module, to, from);
}

void cfg_unlink(Block *from, Block *to) {
    drop_predecessor(to, from);
    if (from->successors[0] == to) from->successors[0] = from->successors[1];
    from->successors[1] = NULL;
    if (from->last && from->last->op == IR_BRANCH) {
        from->last->op = IR_JUMP;
        from->last->count = 0;
        from->last->counted = from->last->negated = false;
    }
}

static void hand_over_successors(Block *from, Block *to_block) {
    Block *successors[] = {from->successors[0], from->successors[1]};
    for (int i = 0; i < 2; i++) {
        Block *to = successors[i];
        if (to) to->predecessors[cfg_predecessor_index(to, from)] = to_block;
        from->successors[i] = NULL;
        to_block->successors[i] = to;
    }
}

Block *cfg_split_edge(Module *module, Routine *routine, Block *from, Block *to) {
    Block *middle = ir_block_new(module, routine);
    Builder builder = {module, routine, middle, NULL, from->last->site};
    ir_emit_bare(&builder, IR_JUMP);
    middle->successors[0] = to;
    to->predecessors[cfg_predecessor_index(to, from)] = middle;
    from->successors[from->successors[0] != to] = middle;
    middle->predecessors = arena_copy(module->arena, &from, sizeof(Block *));
    middle->predecessor_count = middle->predecessor_room = 1;
    return middle;
}

Block *cfg_split_block(Module *module, Routine *routine, Value *first) {
    Block *block = first->block, *rest = ir_block_new(module, routine);
    for (Value *value = first, *next; value; value = next) {
        next = value->next;
        ir_move(value, rest, NULL);
    }
    hand_over_successors(block, rest);
    return rest;
}

void cfg_splice(Module *module, Routine *routine, Value *before, Routine *callee) {
    Builder builder = {module, routine, before->block, NULL, before->site};
    Block *rest = cfg_split_block(module, routine, before);
    ir_jump(&builder, ir_entry(callee));
    EACH_BLOCK (block, callee) {
        g_ptr_array_add(routine->blocks, block);
        if (!block->last || block->last->op != IR_RETURN) continue;
        block->last->op = IR_JUMP;
        cfg_link(module, block, rest);
    }
    g_ptr_array_set_size(callee->blocks, 0);
}

void cfg_merge_successor(Block *block) {
    Block *next = block->successors[0];
    ir_remove(block->last);
    EACH_PHI (phi, next) ir_replace(phi, phi->args[0]);
    EACH_VALUE (value, next) ir_move(value, block, NULL);
    hand_over_successors(next, block);
    next->predecessor_count = 0;
}
