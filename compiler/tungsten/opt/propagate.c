// Sparse conditional constant propagation, after Wegman and Zadeck. Needs the rounding mode to be
// known about; leaves the decided branches to simplify_routine.
//
// It supposes every value constant and every block unreached until shown otherwise, and so finds
// what stays the same round a loop. Elsewhere folding finds as much.
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/opt/passes.h"

// What is known of a value is NULL at first, then a constant, and at last the value itself.
typedef struct Propagation {
    Module *module;
    Value **known;  // by value id
    GSList **users; // by value id
    uint8_t *taken; // by block id: a set of its successors
    bool *reached;  // by block id
    GPtrArray *work;
} Propagation;

static Value *known_argument(const Propagation *propagation, const Value *value, int index) {
    Value *arg = ir_arg(value, index);
    return arg->block ? propagation->known[arg->id] : arg;
}

static Value *meet(Value *value, Value *first, Value *second) {
    if (!first || first == second)
        first = second;
    else if (second)
        return value;
    return first && first->block ? value : first;
}

static Value *evaluate_phi(const Propagation *propagation, Value *phi) {
    Value *known = NULL;
    for (int i = 0; i < phi->count && known != phi; i++) {
        const Block *from = phi->block->predecessors[i];
        if (propagation->taken[from->id] >> (from->successors[0] != phi->block) & 1)
            known = meet(phi, known, known_argument(propagation, phi, i));
    }
    return known;
}

static Value *evaluate(const Propagation *propagation, Value *value) {
    if (value->op == IR_PHI) return evaluate_phi(propagation, value);
    if (!ir_computes(value)) return value;
    uint32_t sources[3] = {0}, result;
    for (int i = value->count - 1; i >= 0; i--) {
        const Value *arg = known_argument(propagation, value, i);
        if (!arg) return NULL;
        if (!ir_is_constant(arg)) return value;
        if (arg->width == WIDTH_PREDICATE)
            return meet(value, NULL, known_argument(propagation, value, !arg->bits));
        sources[i] = arg->bits;
    }
    if (!ir_evaluate(propagation->module, value->op, sources, &result)) return value;
    return ir_constant(propagation->module, value->width, result);
}

// The work list is a stack, so the block is pushed from its end.
static void reach(Propagation *propagation, const Block *block) {
    if (propagation->reached[block->id]) {
        EACH_PHI (phi, block) g_ptr_array_add(propagation->work, phi);
        return;
    }
    propagation->reached[block->id] = true;
    for (Value *value = block->last; value; value = value->previous)
        g_ptr_array_add(propagation->work, value);
}

static void leave(Propagation *propagation, const Value *exit) {
    const Block *block = exit->block;
    int ways = exit->op == IR_JUMP;
    const Value *test = exit->op == IR_BRANCH ? known_argument(propagation, exit, 0) : NULL;
    if (test) ways = ir_is_constant(test) ? 1 << (test->bits == exit->negated) : 3;
    ways &= ~propagation->taken[block->id];
    propagation->taken[block->id] |= ways;
    for (int i = 0; i < 2; i++)
        if (ways >> i & 1) reach(propagation, block->successors[i]);
}

static void visit(Propagation *propagation, Value *value) {
    Value **known = &propagation->known[value->id];
    if (!propagation->reached[value->block->id] || *known == value) return;
    if (ir_has(value, TRAIT_TERMINATOR)) {
        leave(propagation, value);
        return;
    }
    Value *now = meet(value, *known, evaluate(propagation, value));
    if (now == *known) return;
    *known = now;
    for (const GSList *link = propagation->users[value->id]; link; link = link->next)
        g_ptr_array_add(propagation->work, link->data);
}

static GSList **find_users(Arena *arena, const Routine *routine) {
    GSList **users = ARENA_NEW(arena, GSList *, routine->value_count);
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            for (int i = 0; i < value->count; i++) {
                uint32_t id = ir_arg(value, i)->id;
                if (id) users[id] = arena_copy(arena, &(GSList){value, users[id]}, sizeof(GSList));
            }
        }
    }
    return users;
}

void propagate_constants(Module *module, Routine *routine) {
    if (!routine->loops->len) return;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    Propagation propagation = {module,
                               ARENA_NEW(arena, Value *, routine->value_count),
                               find_users(arena, routine),
                               ARENA_NEW(arena, uint8_t, routine->blocks->len),
                               ARENA_NEW(arena, bool, routine->blocks->len),
                               work};
    reach(&propagation, ir_entry(routine));
    while (work->len) visit(&propagation, g_ptr_array_steal_index_fast(work, work->len - 1));
    bool changed = false;
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            Value *known = propagation.known[value->id];
            if (!known || known == value) continue;
            ir_replace(value, known);
            changed = true;
        }
    }
    if (changed) simplify_routine(module, routine);
}
