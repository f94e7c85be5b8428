// Jump threading. Needs nothing; moves edges, but none of a loop's header.
//
// Where a block does nothing but test, and the way in decides the test, that way goes straight on.
// Inlined functions that return a truth value make such blocks, and so do flags.
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

// A row of like tests becomes a ladder, whose dominance frontiers grow as the square of its length.
enum { MOST_PREDECESSORS = 16, MOST_THREADED_EDGES = 1024 };

typedef struct ThreadedEdge {
    Block *from, *test;
    int way; // the test's successor
} ThreadedEdge;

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

static void find_threadable_edges(Block *block, GArray *threaded) {
    if (block->predecessor_count < 2 || block->predecessor_count > MOST_PREDECESSORS ||
        !only_tests(block))
        return;
    const Value *test = ir_arg(block->last, 0);
    for (int i = 0; i < block->predecessor_count; i++) {
        Conditions conditions = conditions_on_edge(block->predecessors[i], block);
        int result = decide_comparison(test->op, on_edge(ir_arg(test, 0), block, i),
                                       on_edge(ir_arg(test, 1), block, i), &conditions);
        ThreadedEdge edge = {block->predecessors[i], block, result == block->last->negated};
        if (result != UNSET) g_array_append_val(threaded, edge);
    }
}

// Whether nothing but the test and the phis of its successors would miss the block's values.
static bool can_be_bypassed(const Block *block, const uint32_t *uses) {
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

static void thread_edge(Module *module, Routine *routine, ThreadedEdge edge, uint32_t *uses) {
    Block *test = edge.test, *to = test->successors[edge.way];
    Block *forwarder = cfg_split_edge(module, routine, edge.from, test);
    int in = cfg_predecessor_index(test, forwarder), out = cfg_predecessor_index(to, test);
    EACH_PHI (phi, to) {
        Value *value = on_edge(ir_arg(phi, out), test, in);
        ir_append_argument(module, phi, value);
        uses[value->id]++;
    }
    cfg_redirect(module, forwarder, test, to);
}

// All is decided before an edge moves, while the dominators still hold.
void thread_jumps(Module *module, Routine *routine) {
    g_autoptr(GArray) threaded = g_array_new(false, false, sizeof(ThreadedEdge));
    EACH_BLOCK (block, routine) find_threadable_edges(block, threaded);
    if (!threaded->len) return;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    for (guint i = 0; i < MIN(threaded->len, MOST_THREADED_EDGES); i++) {
        ThreadedEdge edge = g_array_index(threaded, ThreadedEdge, i);
        if (can_be_bypassed(edge.test, uses)) thread_edge(module, routine, edge, uses);
    }
    analyse_and_simplify(module, routine);
}
