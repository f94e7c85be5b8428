// If-conversion. Needs `shared` to be known; removes blocks and edges.
//
// A branch costs several cycles whichever way it goes, so short arms are better run both, with
// selects for their results and predicates on their stores. Two tests in a row, as `&&` and `||`
// make, become one. Inner branches are done first, so nests of them collapse too.
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"
#include "lib/machine/timing.h"

enum { LONGEST_ARM = 16, TOO_COSTLY = 1000 };

// Conjunction. There is no instruction for it, but a comparison can be made to fail by selecting
// another operand for it: `p and x < y` is `(p ? x : y) < y`.

typedef struct Falsifier {
    int position;
    Value *operand; // NULL if there is none
} Falsifier;

static Falsifier find_falsifier(Module *module, Condition condition) {
    const Value *test = condition.predicate;
    if (ir_is_constant(test)) return (Falsifier){0};
    int position = ir_is_constant(ir_arg(test, 0));
    Value *other = ir_arg(test, !position);
    uint32_t result, k = other->bits;
    if (!ir_is_constant(other)) {
        isa_evaluate(test->op, (uint32_t[3]){0}, &result);
        bool may_be_nan = result && class_is_float(opcode_info[test->op].classes[1]);
        return (Falsifier){position, result == condition.negated && !may_be_nan ? other : NULL};
    }
    const uint32_t candidates[] = {0, k, k + 1, k - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        Value *operand = ir_constant(module, other->width, candidates[i]);
        uint32_t sources[3] = {k, k};
        sources[position] = operand->bits;
        isa_evaluate(test->op, sources, &result);
        if (result == condition.negated) return (Falsifier){position, operand};
    }
    return (Falsifier){0};
}

static bool can_conjoin(Module *module, Condition first, Condition second) {
    return find_falsifier(module, second).operand || find_falsifier(module, first).operand;
}

// `a <= x and x <= b` is one unsigned comparison of x - a.
static Value *test_range(Builder *builder, Condition first, Condition second) {
    Bounds one, other;
    Value *x = bounded_by(first, &one);
    if (!x || x != bounded_by(second, &other)) return NULL;
    int64_t least = MAX(one.least, other.least), most = MIN(one.most, other.most);
    if (least > most) return NULL;
    x = ir_binary(builder, ir_sized(x, OP_SUB16, OP_SUB32), x, ir_like(builder, x, least));
    return ir_binary(builder, ir_sized(x, OP_LTEU16, OP_LTEU32), x,
                     ir_like(builder, x, most - least));
}

static Condition conjoin(Builder builder, Condition first, Condition second) {
    Falsifier falsifier = find_falsifier(builder.module, second);
    if (!falsifier.operand) return conjoin(builder, second, first);
    Value *test = second.predicate, *args[] = {ir_arg(test, 0), ir_arg(test, 1)};
    builder.site = test->site;
    Value *in_range = test_range(&builder, first, second);
    if (in_range) return (Condition){in_range, false};
    args[falsifier.position] =
        ir_choose(&builder, first, args[falsifier.position], falsifier.operand);
    return (Condition){ir_emit(&builder, test->op, WIDTH_PREDICATE, args[0], args[1], NULL),
                       second.negated};
}

static void set_condition(Value *test, Condition condition) {
    test->args[test->count - 1] = condition.predicate;
    test->negated = condition.negated;
}

// Arms

// The cycles that an instruction takes if it runs whether or not `condition` holds.
static int unconditional_cycles(Module *module, const Value *value, Condition condition) {
    if (ir_is_pure(module, value)) return opcode_info[value->op].cycles;
    if (!ir_is_access(value) || ir_is_barrier(value)) return TOO_COSTLY;
    if (value->op == IR_LOAD) return is_in_bounds(value) ? 1 : TOO_COSTLY;
    if (!module->vectorised) return TOO_COSTLY;
    if (!ir_is_guarded(value)) return 1;
    return can_conjoin(module, condition, condition_of(value)) ? 3 : TOO_COSTLY;
}

static int arm_cycles(Module *module, const Block *head, const Block *arm) {
    int cycles = 0;
    for (const Value *value = arm->first; value != arm->last && cycles <= LONGEST_ARM;
         value = value->next)
        cycles += unconditional_cycles(module, value, edge_condition(head, arm));
    return cycles;
}

static void guard_store(Module *module, Routine *routine, Value *store, Condition condition) {
    if (ir_is_guarded(store))
        condition = conjoin(ir_before(module, routine, store), condition, condition_of(store));
    else
        ir_append_argument(module, store, NULL);
    set_condition(store, condition);
}

static void empty_arm(Module *module, Routine *routine, Block *head, Block *arm) {
    EACH_VALUE (value, arm) {
        if (value == arm->last) break;
        ir_move(value, head, head->last);
        if (value->op == IR_STORE) guard_store(module, routine, value, edge_condition(head, arm));
    }
}

// The store that ends both arms, in the first, if they write the same words.
static Value *common_store(Block *const arms[2]) {
    if (!arms[0] || !arms[1]) return NULL;
    Value *stores[] = {arms[0]->last->previous, arms[1]->last->previous};
    for (int i = 0; i < 2; i++)
        if (!stores[i] || stores[i]->op != IR_STORE || ir_is_guarded(stores[i])) return NULL;
    Footprint first = ir_footprint(stores[0]), second = ir_footprint(stores[1]);
    if (ir_same_computation(first.index, second.index)) second.index = first.index;
    return footprints_are_equal(first, second) ? stores[0] : NULL;
}

// A branch whose two ways meet again at once.
typedef struct Diamond {
    Block *head, *join;
    Block *arms[2]; // one may be NULL
    int edges[2];   // among the join's predecessors
} Diamond;

static bool find_diamond(Block *head, Diamond *diamond) {
    Block *ends[2];
    for (int i = 0; i < 2; i++) {
        Block *next = head->successors[i];
        bool is_arm = next->predecessor_count == 1 && next->last->op == IR_JUMP;
        diamond->arms[i] = is_arm ? next : NULL;
        ends[i] = is_arm ? next->successors[0] : next;
    }
    if (ends[0] != ends[1]) return false;
    diamond->head = head;
    diamond->join = ends[0];
    for (int i = 0; i < 2; i++)
        diamond->edges[i] =
            cfg_predecessor_index(diamond->join, diamond->arms[i] ? diamond->arms[i] : head);
    return true;
}

// Each way is taken to be as likely as the other, so all is counted in half cycles. A select mostly
// turns into a predicate on the instruction before it, or replaces a copy.
static bool diamond_pays(Module *module, const Diamond *diamond) {
    int added = 0, saved = 2 * opcode_info[OP_JNC].cycles + TAKEN_BRANCH_CYCLES;
    if (diamond->arms[0] && diamond->arms[1]) saved += opcode_info[OP_JMP].cycles;
    for (int i = 0; i < 2; i++)
        if (diamond->arms[i]) added += arm_cycles(module, diamond->head, diamond->arms[i]);
    EACH_PHI (phi, diamond->join)
        added += ir_arg(phi, diamond->edges[0]) != ir_arg(phi, diamond->edges[1]);
    return added <= saved;
}

static bool is_short(const Block *block) {
    const Value *value = block->first;
    for (int i = 0; value && i < LONGEST_ARM; i++) value = value->next;
    return !value;
}

static void flatten(Module *module, Routine *routine, const Diamond *diamond) {
    Block *head = diamond->head;
    Builder builder = ir_before(module, routine, head->last);
    Condition condition = condition_of(head->last);
    Value *store = common_store(diamond->arms),
          *other_store = store ? diamond->arms[1]->last->previous : NULL;
    if (store) {
        ir_remove(store);
        ir_remove(other_store);
    }
    for (int i = 0; i < 2; i++)
        if (diamond->arms[i]) empty_arm(module, routine, head, diamond->arms[i]);
    if (store)
        ir_store(&builder, store->memory, ir_arg(store, 0),
                 ir_choose(&builder, condition, ir_arg(store, 1), ir_arg(other_store, 1)));
    EACH_PHI (phi, diamond->join)
        phi->args[diamond->edges[0]] = ir_choose(
            &builder, condition, ir_arg(phi, diamond->edges[0]), ir_arg(phi, diamond->edges[1]));
    cfg_unlink(head, head->successors[1]);
    if (diamond->arms[1]) cfg_unlink(diamond->arms[1], diamond->join);
    if (diamond->arms[0]) cfg_merge_successor(head);
    // A long join is no arm of another diamond, and moving it again and again would take square
    // time.
    if (diamond->join->predecessor_count == 1 && is_short(diamond->join)) cfg_merge_successor(head);
}

static bool convert_diamond(Module *module, Routine *routine, Block *head) {
    Diamond diamond;
    if (!find_diamond(head, &diamond) || !diamond_pays(module, &diamond)) return false;
    ir_remark(module, head->last->site, "this branch became predicates");
    flatten(module, routine, &diamond);
    return true;
}

// Chains of tests

static bool phis_agree(const Block *join, const Block *first, const Block *second) {
    EACH_PHI (phi, join)
        if (ir_arg(phi, cfg_predecessor_index(join, first)) !=
            ir_arg(phi, cfg_predecessor_index(join, second)))
            return false;
    return true;
}

// `head` goes to `second` or to `out`; so does `second` go on, or to `out`.
static bool convert_chain(Module *module, Routine *routine, Block *head, int way) {
    Block *second = head->successors[way], *out = head->successors[!way];
    Value *branch = second->last;
    if (second->predecessor_count != 1 || branch->op != IR_BRANCH || branch->counted ||
        (second->successors[0] != out && second->successors[1] != out))
        return false;
    Condition reaches = edge_condition(head, second), stays = opposite(edge_condition(second, out));
    if (arm_cycles(module, head, second) > opcode_info[OP_JNC].cycles ||
        !can_conjoin(module, reaches, stays) || !phis_agree(out, head, second))
        return false;
    empty_arm(module, routine, head, second);
    Condition both = conjoin(ir_before(module, routine, branch), reaches, stays);
    set_condition(branch, second->successors[0] == out ? opposite(both) : both);
    cfg_unlink(head, out);
    cfg_merge_successor(head);
    return true;
}

void convert_ifs(Module *module, Routine *routine) {
    bool changed = false;
    for (int id = (int)routine->blocks->len - 1; id >= 0; id--) {
        Block *head = routine->blocks->pdata[id];
        while (head->last->op == IR_BRANCH &&
               (convert_diamond(module, routine, head) || convert_chain(module, routine, head, 0) ||
                convert_chain(module, routine, head, 1)))
            changed = true;
    }
    if (changed) analyse_and_simplify(module, routine);
}
