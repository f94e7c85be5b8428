// Scalar code is priced as the later passes leave it: invariants hoisted, addresses stepped, short
// branches predicated and short loops unrolled.
#include "compiler/tungsten/loops/cost.h"

#include "compiler/tungsten/front/opcodes.h"
#include "compiler/tungsten/loops/analysis/dependence.h"
#include "compiler/tungsten/opt/unroll.h"
#include "compiler/tungsten/vector/vectorise.h"
#include "lib/machine/numbers.h"
#include "lib/machine/timing.h"

enum {
    DIVISION_BY_CONSTANT = 6, // the cycles of a multiplication and its shifts
    FEW_VALUES = 12,          // leave registers free
    CALL_CYCLES = 8, // no rewrite changes how often a function runs, so its length does not matter
};

// Of one that is taken half of the time.
#define BRANCH_CYCLES (opcode_info[OP_JNC].cycles + TAKEN_BRANCH_CYCLES / 2.0)

static bool is_power_of_two(const Expr *expr) {
    int power;
    if (!is_constant(expr)) return false;
    if (expr->type == SCALAR_SP) return frexpf(bits_float(expr->bits), &power) == 0.5F;
    return !scalar_info[expr->type].is_float && expr->bits && !(expr->bits & (expr->bits - 1));
}

static bool is_shift_by_16(const Expr *expr, Operator op) {
    return is_operation(expr, op) && is_constant(operand(expr, 1)) && operand(expr, 1)->bits == 16;
}

Opcode instruction_for(const Expr *expr, const Expr *operands[3]) {
    Operator op = expr->operation.op;
    for (int i = 0; i < 3; i++) operands[i] = i < operator_arity(op) ? operand(expr, i) : NULL;
    const Expr *a = operands[0], *b = operands[1];
    Opcode opcode = operator_opcode(expr);
    if (opcode == OP_LOW32 && is_shift_by_16(a, OPERATOR_SHIFT_RIGHT)) {
        operands[0] = operand(a, 0);
        return OP_HIGH32;
    }
    if (opcode == OP_OR32 && is_operation(a, OPERATOR_CONVERT) &&
        is_shift_by_16(b, OPERATOR_SHIFT_LEFT)) {
        operands[0] = operands[1] = operand(a, 0);
        return OP_MERGE32;
    }
    if (opcode == OP_IMUL32 && is_operation(a, OPERATOR_CONVERT) &&
        is_operation(b, OPERATOR_CONVERT) && is_narrow_integer(operand(a, 0)->type) &&
        operand(a, 0)->type == operand(b, 0)->type) {
        operands[0] = operand(a, 0);
        operands[1] = operand(b, 0);
        return OP_IMUL16SD;
    }
    // These take the negation or the complement of an operand in.
    Operator absorbed = op == OPERATOR_AND ? OPERATOR_NOT : OPERATOR_NEGATE;
    bool absorbs = op == OPERATOR_AND || op == OPERATOR_ADD || op == OPERATOR_MULTIPLY_ADD;
    for (int i = 1; absorbs && i < 3 && operands[i]; i++)
        if (is_operation(operands[i], absorbed)) operands[i] = operand(operands[i], 0);
    bool scales = op == OPERATOR_MULTIPLY
                      ? is_power_of_two(a) || is_power_of_two(b)
                      : (op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && is_power_of_two(b);
    if (!scales) return opcode;
    operands[0] = is_constant(a) ? b : a;
    operands[1] = is_constant(a) ? a : b;
    return expr->type == SCALAR_SP         ? OP_FSCALES
           : is_narrow_integer(expr->type) ? OP_SLL16
                                           : OP_SLL32;
}

// Straight-line scalar code

typedef struct Work {
    Tuner *tuner;
    const Stmt *loop; // that it is directly in, or NULL
    const Expr *seen[MOST_REMEMBERED];
    int seen_count;
    int operations, accesses; // an instruction can be one of each
    double waits;
} Work;

static bool is_new(Work *work, const Expr *expr) {
    for (int i = 0; i < work->seen_count; i++)
        if (same_expr(work->seen[i], expr)) return false;
    if (work->seen_count < MOST_REMEMBERED) work->seen[work->seen_count++] = expr;
    return true;
}

static bool add_work(const Expr *expr, void *context);

// A small local array mostly ends up in registers, once the loops over it are unrolled.
static bool is_in_memory(const Expr *load) {
    const Variable *variable = load->place->variable;
    return is_element(load) && (variable->file_level || has_runtime_address(variable) ||
                                variable->is_scratch || variable->type->words > MAX_PROMOTED_WORDS);
}

static void add_address(Work *work, const Expr *element) {
    if (work->loop && is_even_element(work->tuner, work->loop, element)) return;
    any_operand(element, add_work, work);
    work->operations += element->place->subscript_count;
}

static bool add_work(const Expr *expr, void *context) {
    Work *work = context;
    work->tuner->fuel--;
    if (is_constant(expr) || (expr->kind == EXPR_LOAD && !is_in_memory(expr)) ||
        !is_new(work, expr))
        return false;
    if (work->loop && !expr->has_effects && !changes(work->tuner, work->loop, expr)) {
        work->accesses += work->seen_count > FEW_VALUES; // it has been hoisted, and maybe spilled
    } else if (expr->kind == EXPR_LOAD) {
        work->accesses++;
        add_address(work, expr);
    } else if (expr->kind == EXPR_OPERATION) {
        const Expr *operands[3];
        Opcode opcode = instruction_for(expr, operands);
        const OpcodeInfo *info = &opcode_info[opcode];
        for (int i = 0; i < 3 && operands[i]; i++) add_work(operands[i], work);
        work->operations += opcode != OP_NOP;
        work->waits += (info->divides && is_constant(operands[1]) && is_narrow_integer(expr->type)
                            ? DIVISION_BY_CONSTANT
                            : info->cycles) -
                       1;
        // The scheduler fills some stalls, and some wide constants find a register.
        if (class_is_float(info->classes[0])) work->waits += FLOAT_RESULT_STALL * 0.7;
        for (int i = 0; i < 3 && operands[i]; i++)
            if (is_constant(operands[i]) && is_wide_constant(operands[i]->bits))
                work->waits += WIDE_CONSTANT_CYCLES * (work->seen_count > FEW_VALUES);
    } else {
        if (calls_formula(work->tuner, expr))
            work->operations += work->tuner->functions[expr->call.function->id].operations;
        else if (expr->kind == EXPR_CALL)
            work->waits += CALL_CYCLES;
        any_operand(expr, add_work, work);
    }
    return false;
}

static Cost take_work(Work *work) {
    int count = MAX(work->operations, work->accesses);
    Cost cost = {count + work->waits, .instructions = count};
    work->operations = work->accesses = 0;
    work->waits = 0;
    return cost;
}

double scalar_cycles(Tuner *tuner, const Expr *expr) {
    Work work = {.tuner = tuner};
    add_work(expr, &work);
    return take_work(&work).cycles;
}

// Statements

static void add_cost(Cost *total, Cost part, double times) {
    total->cycles += times * part.cycles;
    total->ideal += times * part.ideal;
    total->is_rigid |= part.is_rigid;
    total->instructions += part.instructions;
    total->cursors += part.cursors;
    total->words = MAX(total->words, part.words);
}

static Cost list_cost(Tuner *tuner, const Scope *scope, const Stmt *loop, const Stmt *list);

// Those descriptors are pointed afresh in each round instead.
static void give_up_cursors(Cost *cost, int count) {
    if (count <= 0) return;
    cost->cycles += 2 * count + DESCRIPTOR_LATENCY - 1;
    cost->instructions += 2 * count;
    cost->cursors -= count;
}

static double guess_chance(const Tuner *tuner, const Stmt *branch, bool holds_loops,
                           const Cost arms[2]) {
    // A lone arm with loops in it is there to be run.
    if (branch->branch.likely || (holds_loops && !branch->branch.otherwise)) return 1;
    if (!tuner->scenario || !tuner->scenario->takes_cheaper_arms) return 0.5;
    return arms[0].cycles <= arms[1].cycles;
}

static Cost branch_cost(Work *work, const Scope *scope, const Stmt *branch) {
    Tuner *tuner = work->tuner;
    add_work(branch->branch.condition, work);
    Cost cost = take_work(work), arms[2] = {{0}};
    const Stmt *lists[] = {branch->branch.body, branch->branch.otherwise};
    bool holds_loops = holds_loop(lists[0]) || holds_loop(lists[1]);
    for (int i = 0; i < 2; i++)
        if (lists[i])
            arms[i] = list_cost(tuner, holds_loops ? scope_in_arm(tuner, scope, branch, !i) : scope,
                                work->loop, lists[i]);
    for (int i = 0; i < 2; i++) give_up_cursors(&arms[i], arms[i].cursors);
    double chance = chance_of(tuner, scope, branch->branch.condition);
    if (chance < 0) chance = guess_chance(tuner, branch, holds_loops, arms);
    double both = arms[0].cycles + arms[1].cycles;
    bool is_predicated = !holds_loops && both <= BRANCH_CYCLES + both / 2;
    add_cost(&cost, arms[0], is_predicated ? 1 : chance);
    add_cost(&cost, arms[1], is_predicated ? 1 : 1 - chance);
    if (!is_predicated) add_cost(&cost, (Cost){BRANCH_CYCLES, .instructions = 1}, 1);
    return cost;
}

static bool has_bounds_from(const Stmt *stmt, void *index) {
    return stmt->kind == STMT_LOOP &&
           (mentions(stmt->loop.lower, index) || mentions(stmt->loop.upper, index));
}

static Cost scalar_loop_cost(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    double rounds = typical_rounds(tuner, scope, loop);
    // Where inner bounds follow the index, two samples take in a triangle or a diamond.
    int samples = 1 + any_statement(loop, has_bounds_from, (void *)loop->loop.index);
    Cost round = {0}, cost = {0};
    for (int i = 0; i < samples; i++) {
        round.instructions = round.cursors = 0;
        const Scope *inside = scope_in_round(tuner, scope, loop, (i + 0.5) / samples);
        add_cost(&round, list_cost(tuner, inside, loop, loop->loop.body), 1.0 / samples);
    }
    give_up_cursors(&round, round.cursors - MOST_CURSORS);
    add_cost(&cost, round, rounds);
    cost.cycles += cost.cursors; // each is rewound
    cost.cursors = 0;
    int known = MAX(constant_rounds(loop), 0), size = MAX(round.instructions, 1);
    bool is_innermost = !round.is_rigid;
    if (is_innermost && unrolls_completely(size, known)) {
        cost.instructions *= known;
        return cost;
    }
    int copies = is_innermost ? MAX(unrolled_copies(size, known), 1) : 1;
    double bookkeeping = bookkeeping_cycles() + is_innermost;
    cost.cycles += 1 + bookkeeping * rounds / copies;
    cost.instructions += BOOKKEEPING + 1;
    cost.is_rigid = true;
    if (!known) // it has a guard, and the rounds that are left over go one at a time
        cost.cycles += bookkeeping * (copies > 1 && rounds >= 1 ? 2 + MIN(rounds, copies) / 2 : 1);
    return cost;
}

// The vectoriser makes one choice, whatever the counts turn out to be.
static Cost loop_cost_in_scenario(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Scenario *scenario = tuner->scenario;
    tuner->scenario = NULL;
    bool is_vector = is_vector_nest(tuner, scope, loop);
    tuner->scenario = scenario;
    Cost cost;
    if (is_vector && typical_rounds(tuner, scope, loop) > 0 &&
        estimate_vectors(tuner, scope, loop, INFINITY, &cost))
        return cost;
    return scalar_loop_cost(tuner, scope, loop);
}

static Cost loop_cost(Tuner *tuner, const Scope *scope, const Stmt *loop, bool *is_vector) {
    if (tuner->scenario) return loop_cost_in_scenario(tuner, scope, loop);
    Cost scalar = scalar_loop_cost(tuner, scope, loop), vector;
    *is_vector = estimate_vectors(tuner, scope, loop, scalar.cycles, &vector);
    return *is_vector ? vector : scalar;
}

static Cost list_cost(Tuner *tuner, const Scope *scope, const Stmt *loop, const Stmt *list) {
    Cost cost = {0};
    int words = 0;
    Work work = {tuner, .loop = loop};
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind == STMT_DECLARE && stmt->variable->is_scratch) {
            words = MIN(words + (int)stmt->variable->type->words, MAX_TYPE_WORDS / 4);
        } else if (stmt->kind == STMT_ASSIGN) {
            add_work(stmt->assign.value, &work);
            const Expr *destination = make_load(tuner, stmt->assign.place);
            work.accesses += is_in_memory(destination);
            if (is_in_memory(destination)) add_address(&work, destination);
            add_cost(&cost, take_work(&work), 1);
        } else if (stmt->kind == STMT_IF) {
            add_cost(&cost, branch_cost(&work, scope, stmt), 1);
        } else if (stmt->kind == STMT_LOOP) {
            add_work(stmt->loop.lower, &work);
            add_work(stmt->loop.upper, &work);
            add_cost(&cost, take_work(&work), 1);
            add_cost(&cost, loop_cost(tuner, scope, stmt, &(bool){0}), 1);
        }
    }
    cost.words = MIN(cost.words + words, MAX_TYPE_WORDS / 2);
    return cost;
}

Cost estimate(Tuner *tuner, const Scope *scope, const Stmt *list) {
    return list_cost(tuner, scope, NULL, list);
}

bool is_vector_nest(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    bool is_vector = false;
    if (find_band(tuner, loop, &(Band){0})) loop_cost(tuner, scope, loop, &is_vector);
    return is_vector;
}
