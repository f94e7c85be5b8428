#include "compiler/tungsten/ir/cfg.h"

int cfg_predecessor_index(const Block *block, const Block *predecessor) {
    int index = 0;
    while (block->predecessors[index] != predecessor) index++;
    return index;
}

// The test at the bottom is a statement of its own, within the loop's.
Site *cfg_loop_site(const Loop *loop) {
    Block *const *from = loop->header->predecessors;
    while (!cfg_in_loop(loop, *from)) from++;
    Site *site = (*from)->last->site, *test = site->statement ? site->statement : site;
    Site *outer = test->outer;
    bool is_own =
        outer && outer->span.source == test->span.source && outer->span.start == test->span.start;
    return is_own ? outer : test;
}

int cfg_stepping_counter(const Value *branch, Counter *counter) {
    if (branch->op != IR_BRANCH || !branch->counted || branch->negated) return 0;
    const Value *test = ir_arg(branch, 0);
    if (test->op != OP_LT16) return 0;
    Value *next = ir_arg(test, 0);
    if (next->op != OP_ADD16 || !ir_is_constant(ir_arg(next, 1))) return 0;
    Value *index = ir_arg(next, 0);
    const Block *header = branch->block->successors[0];
    if (index->op != IR_PHI || index->block != header || index->count != 2) return 0;
    int back = cfg_predecessor_index(header, branch->block);
    *counter = (Counter){index, ir_arg(index, !back), ir_arg(test, 1)};
    return ir_arg(index, back) == next ? (int)ir_arg(next, 1)->bits : 0;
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

static void hand_over_successors(Block *from, Block *heir) {
    Block *successors[] = {from->successors[0], from->successors[1]};
    for (int i = 0; i < 2; i++) {
        Block *to = successors[i];
        if (to) to->predecessors[cfg_predecessor_index(to, from)] = heir;
        from->successors[i] = NULL;
        heir->successors[i] = to;
    }
}

Block *cfg_split_edge(Module *module, Routine *routine, Block *from, Block *to) {
    Block *middle = ir_block_new(module, routine);
    Builder builder = {module, routine, middle, NULL, from->last->site};
    ir_emit(&builder, IR_JUMP, WIDTH_NONE, NULL, NULL, NULL);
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

enum { UNSEEN = -1 };

// What is walked first comes last in the order, which thus follows the source.
static Block *unseen_successor(const Block *block) {
    for (int i = 1; i >= 0; i--)
        if (block->successors[i] && block->successors[i]->id == UNSEEN) return block->successors[i];
    return NULL;
}

static void sort_blocks(Routine *routine) {
    GPtrArray *blocks = routine->blocks;
    g_autofree Block **stack = g_new(Block *, 2 * blocks->len);
    Block **order = stack + blocks->len;
    int depth = 0, count = 0;
    EACH (Block, block, blocks) block->id = UNSEEN;
    (stack[depth++] = ir_entry(routine))->id = 0;
    while (depth) {
        Block *next = unseen_successor(stack[depth - 1]);
        if (next)
            (stack[depth++] = next)->id = 0;
        else
            order[count++] = stack[--depth];
    }
    EACH (Block, block, blocks)
        while (block->id == UNSEEN && block->successors[0]) cfg_unlink(block, block->successors[0]);
    g_ptr_array_set_size(blocks, count);
    for (int i = 0; i < count; i++) {
        blocks->pdata[i] = order[count - 1 - i];
        order[count - 1 - i]->id = i;
    }
}

// Blocks on the way are marked in `entered` as lying below the result, so that a join of many
// edges does not walk them again.
static Block *common_dominator(Block *known, Block *other, int mark) {
    while (known != other && other->entered != mark) {
        Block **deeper = known->id > other->id ? &known : &other;
        (*deeper)->entered = mark;
        *deeper = (*deeper)->dominator;
    }
    return known;
}

// The graph is reducible, so one pass that ignores the edges back is enough.
static void find_dominators(Routine *routine) {
    EACH_BLOCK (block, routine) {
        block->dominator = block->first_dominated = NULL;
        block->entered = UNSEEN;
        block->left = 1;
        for (int i = 0; i < block->predecessor_count; i++) {
            Block *from = block->predecessors[i];
            if (from->id >= block->id) continue;
            block->dominator =
                block->dominator ? common_dominator(block->dominator, from, block->id) : from;
        }
    }
    for (int i = (int)routine->blocks->len - 1; i > 0;
         i--) { // `left` is the subtree's size for now
        Block *block = routine->blocks->pdata[i];
        block->next_equal = block->dominator->first_dominated;
        block->dominator->first_dominated = block;
        block->dominator->left += block->left;
    }
    ir_entry(routine)->entered = 0;
    EACH_BLOCK (block, routine) {
        int time = block->entered + 1;
        for (Block *child = block->first_dominated; child; child = child->next_equal) {
            child->entered = time;
            time += child->left;
        }
        block->left = time;
    }
}

static void push_predecessors(GPtrArray *work, const Block *block) {
    for (int i = 0; i < block->predecessor_count; i++)
        g_ptr_array_add(work, block->predecessors[i]);
}

// Walks back from the latches in `work`, stepping over the inner loops that are already found.
static void gather_loop(Loop *loop, GPtrArray *work) {
    loop->header->loop = loop;
    while (work->len) {
        Block *block = g_ptr_array_steal_index_fast(work, work->len - 1);
        Loop *inner = block->loop;
        while (inner && inner->parent) inner = inner->parent;
        if (inner == loop) continue;
        if (inner) {
            inner->parent = loop;
            loop->has_inner = true;
            loop->count += inner->count;
        } else {
            block->loop = loop;
            loop->count++;
        }
        push_predecessors(work, inner ? inner->header : block);
    }
}

static void find_loops(Module *module, Routine *routine) {
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (int i = (int)routine->blocks->len - 1; i > 0; i--) {
        Block *header = routine->blocks->pdata[i];
        for (int k = 0; k < header->predecessor_count; k++)
            if (header->predecessors[k]->id >= i) g_ptr_array_add(work, header->predecessors[k]);
        if (!work->len) continue;
        Loop *loop = ARENA_NEW(module->arena, Loop, 1);
        *loop = (Loop){header, work->len == 1 ? work->pdata[0] : NULL, .count = 1};
        gather_loop(loop, work);
        g_ptr_array_add(routine->loops, loop);
    }
    for (int i = (int)routine->loops->len - 1; i >= 0; i--) {
        Loop *loop = routine->loops->pdata[i];
        loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
    }
}

// Keeps the order, but gives each loop its own run of places, starting where its header is met.
static void gather_loops_together(Routine *routine) {
    guint count = routine->blocks->len;
    g_autofree Block **old = g_memdup2(routine->blocks->pdata, count * sizeof(Block *));
    g_autofree int *next_free = g_new0(int, count); // by the header's place; 0 is outside loops
    for (guint i = 0; i < count; i++) {
        Block *block = old[i];
        Loop *loop = block->loop;
        if (loop && loop->header == block) {
            int *around = &next_free[loop->parent ? loop->parent->first : 0];
            loop->first = *around;
            *around += loop->count;
            next_free[loop->first] = loop->first;
        }
        block->id = next_free[loop ? loop->first : 0]++;
        routine->blocks->pdata[block->id] = block;
    }
}

void cfg_analyse(Module *module, Routine *routine) {
    EACH_BLOCK (block, routine) block->loop = NULL;
    g_ptr_array_set_size(routine->loops, 0);
    sort_blocks(routine);
    find_loops(module, routine);
    if (routine->loops->len) gather_loops_together(routine);
    find_dominators(routine);
    routine->value_count = 1;
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block) value->id = routine->value_count++;
}
