// Branch threading. Needs nothing; moves edges, but none of a loop's header.
//
// Where a block does nothing but test, and the way in decides the test, that way goes straight on.
// Inlined functions that return a truth value make such blocks, and so do flags.
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

// A row of like tests becomes a ladder, whose dominance frontiers grow as the square of its length.
enum { MOST_PREDECESSORS = 16, MOST_SHORTCUTS = 1024 };

typedef struct Shortcut {
    Block *from, *test;
    int way; // the test's successor
} Shortcut;

// What `value` is on the way from the block's predecessor `edge`.
static Value *on_edge(Value *value, const Block *block, int edge) {
    return value->op == IR_PHI && value->block == block ? ir_arg(value, edge) : value;
}

static bool only_tests(const Block *block) {
    if (block->last->op != IR_BRANCH || cfg_is_header(block) ||
        cfg_is_header(block->successors[0]) || cfg_is_header(block->successors[1]))
        return false;
    const Value *predicate = ir_arg(block->last, 0), *before = block->last->previous;
    if (before == predicate) before = before->previous;
    return ir_computes(predicate) && (!before || before->op == IR_PHI);
}

static void find_shortcuts(Block *block, GArray *shortcuts) {
    if (block->predecessor_count < 2 || block->predecessor_count > MOST_PREDECESSORS ||
        !only_tests(block))
        return;
    const Value *test = ir_arg(block->last, 0);
    for (int i = 0; i < block->predecessor_count; i++) {
        Premises premises = premises_on_edge(block->predecessors[i], block);
        int result = decide_comparison(test->op, on_edge(ir_arg(test, 0), block, i),
                                       on_edge(ir_arg(test, 1), block, i), &premises);
        Shortcut shortcut = {block->predecessors[i], block, result == block->last->negated};
        if (result != UNSET) g_array_append_val(shortcuts, shortcut);
    }
}

// Whether nothing but the test and the phis of its successors would miss the block's values.
static bool can_be_passed(const Block *block, const uint32_t *uses) {
    const Value *test = ir_arg(block->last, 0);
    int64_t others = 0;
    EACH_VALUE (value, block) {
        others += uses[value->id];
        for (int i = 0; value->op != IR_PHI && i < value->count; i++)
            others -= ir_arg(value, i)->block == block;
    }
    for (int i = 0; i < 2; i++) {
        const Block *next = block->successors[i];
        EACH_PHI (phi, next)
            others -= ir_arg(phi, cfg_predecessor_index(next, block))->block == block;
    }
    return !others && (test->block != block || uses[test->id] == 1);
}

static void take_shortcut(Module *module, Routine *routine, Shortcut shortcut, uint32_t *uses) {
    Block *test = shortcut.test, *to = test->successors[shortcut.way];
    Block *passage = cfg_split_edge(module, routine, shortcut.from, test);
    int in = cfg_predecessor_index(test, passage), out = cfg_predecessor_index(to, test);
    EACH_PHI (phi, to) {
        Value *value = on_edge(ir_arg(phi, out), test, in);
        ir_append_argument(module, phi, value);
        uses[value->id]++;
    }
    cfg_redirect(module, passage, test, to);
}

// All is decided before an edge moves, while the dominators still hold.
void thread_branches(Module *module, Routine *routine) {
    g_autoptr(GArray) shortcuts = g_array_new(false, false, sizeof(Shortcut));
    EACH_BLOCK (block, routine) find_shortcuts(block, shortcuts);
    if (!shortcuts->len) return;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    for (guint i = 0; i < MIN(shortcuts->len, MOST_SHORTCUTS); i++) {
        Shortcut shortcut = g_array_index(shortcuts, Shortcut, i);
        if (can_be_passed(shortcut.test, uses)) take_shortcut(module, routine, shortcut, uses);
    }
    tidy_routine(module, routine);
}
