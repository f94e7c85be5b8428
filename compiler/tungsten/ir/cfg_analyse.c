// Finds the order of a routine's blocks, their dominators and their loops.
#include "compiler/tungsten/ir/cfg.h"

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

// Blocks on the way are marked in `tree_first` as lying below the result, so that a join of many
// edges does not walk them again.
static Block *common_dominator(Block *known, Block *other, int mark) {
    while (known != other && other->tree_first != mark) {
        Block **deeper = known->id > other->id ? &known : &other;
        (*deeper)->tree_first = mark;
        *deeper = (*deeper)->dominator;
    }
    return known;
}

// The graph is reducible, so one pass that ignores the edges back is enough.
static void find_dominators(Routine *routine) {
    EACH_BLOCK (block, routine) {
        block->dominator = block->first_child = NULL;
        block->tree_first = UNSEEN;
        block->tree_end = 1;
        for (int i = 0; i < block->predecessor_count; i++) {
            Block *from = block->predecessors[i];
            if (from->id >= block->id) continue;
            block->dominator =
                block->dominator ? common_dominator(block->dominator, from, block->id) : from;
        }
    }
    // For now, `tree_end` is the size of the block's subtree.
    for (int i = (int)routine->blocks->len - 1; i > 0; i--) {
        Block *block = routine->blocks->pdata[i];
        block->next_sibling = block->dominator->first_child;
        block->dominator->first_child = block;
        block->dominator->tree_end += block->tree_end;
    }
    ir_entry(routine)->tree_first = 0;
    EACH_BLOCK (block, routine) {
        int time = block->tree_first + 1;
        for (Block *child = block->first_child; child; child = child->next_sibling) {
            child->tree_first = time;
            time += child->tree_end;
        }
        block->tree_end = time;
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
            loop->height = MAX(loop->height, inner->height + 1);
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
