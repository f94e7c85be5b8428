// Finds the nests of a program, and puts the best form of each in its place.
#include "compiler/tungsten/loops/loops.h"

#include "compiler/tungsten/loops/audit.h"
#include "compiler/tungsten/loops/search.h"

// The search's work is kept in step with the size of each nest.
enum { MOST_NODES = 2000, FUEL_PER_NODE = 300, LEAST_FUEL = 20000 };

static const char *describe(Tuner *tuner, unsigned changes) {
    static const char *const texts[] = {
#define X(name, text) text,
        CHANGES(X)
#undef X
    };
    const char *text = changes ? NULL : "simplified";
    for (int i = 0; i < CHANGE_COUNT; i++)
        if (changes >> i & 1)
            text = text ? arena_printf(tuner->arena, "%s, %s", text, texts[i]) : texts[i];
    return text;
}

// How often its innermost statements run, in the loop that runs them most.
static double count_elements(Tuner *tuner, const Scope *scope, const Stmt *list) {
    double most = 1;
    EACH_STATEMENT (stmt, list) {
        Parts parts;
        find_parts(stmt, &parts);
        bool repeats = stmt->kind == STMT_LOOP;
        const Scope *inside = repeats ? scope_in_loop(tuner, scope, stmt) : scope;
        for (int i = 0; i < 2 && parts.lists[i]; i++) {
            double inner = count_elements(tuner, inside, parts.lists[i]);
            most = MAX(most, inner * (repeats ? typical_rounds(tuner, scope, stmt) : 1));
        }
    }
    return most;
}

typedef struct Contents {
    Tuner *tuner;
    bool elements, floating, registers;
} Contents;

static bool note_contents(const Expr *expr, void *context) {
    Contents *contents = context;
    if (!is_element(expr)) return false;
    const Variable *variable = expr->place->variable;
    contents->elements = true;
    contents->floating |= has_runtime_address(variable);
    contents->registers |=
        has_runtime_address(variable) && may_be_register(contents->tuner, variable);
    return false;
}

static bool has_call(const Expr *expr, G_GNUC_UNUSED void *context) {
    return expr->kind == EXPR_CALL;
}

static bool is_changed_by_preparing(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_WHILE || any_own_expr(stmt, has_call, NULL);
}

static bool is_speculative(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_IF ? stmt->branch.likely
                                 : stmt->kind == STMT_LOOP && constant_rounds(stmt) == UNSET;
}

static bool speculates(const Stmt *list) {
    return any_statement(&(Stmt){STMT_BLOCK, .block.body = list}, is_speculative, NULL);
}

static bool is_vector(const Scope *scope, const Stmt *stmt, void *tuner) {
    return stmt->kind == STMT_LOOP && is_vector_nest(tuner, scope, stmt);
}

// One nest, at the stages of its tuning.
typedef struct Nest {
    const Values *values; // before it
    const Stmt *written, *prepared;
    bool may_reach_registers;
} Nest;

static Plan search(Tuner *tuner, const Nest *nest, const Stmt **simple) {
    tuner->fuel = LEAST_FUEL + FUEL_PER_NODE * count_nodes(nest->prepared);
    g_array_set_size(tuner->guesses, 0);
    *simple = simplify_list(tuner, NULL, nest->values, nest->prepared);
    guess_ranges(tuner, NULL, &(Stmt){STMT_BLOCK, .block.body = *simple}, tuner->guesses);
    Plan plan = improve_nest(tuner, nest->values, *simple);
    if (plan.changes) plan.code = simplify_list(tuner, NULL, nest->values, plan.code);
    return plan;
}

// An estimate can be out, so a nest is rewritten only for a clear gain: for more if it rests on a
// guess, and for less if vectors take over part of a long scalar loop, which leaves the rest alike.
static bool gains(unsigned changes, Cost after, Cost before) {
    enum {
        LEAST_CYCLES = 8,
        MANY_CYCLES = 1000,
        GUESSES = 1U << CHANGE_TESTED_OVERLAP | 1U << CHANGE_TESTED_RANGES
    };
    bool relieves = before.ideal == 0 && after.ideal > 0 && before.cycles >= MANY_CYCLES;
    double share = changes & GUESSES ? 0.65 : relieves ? 0.9 : 0.8;
    return after.cycles < share * before.cycles - LEAST_CYCLES;
}

static bool take_memory(Tuner *tuner, Cost after, Cost before) {
    int growth = INSTRUCTION_WORDS * MAX(after.instructions - before.instructions, 0);
    bool fits = growth + after.words <= tuner->spare_words;
    if (fits) tuner->spare_words -= growth + (tuner->spells_out ? after.words : 0);
    tuner->lacks_memory = !fits;
    return fits;
}

// Finishes the plan for the runs that pass the tests. The others get the nest as it was written.
static Plan with_fallback(Tuner *tuner, const Nest *nest, Plan plan, const Expr *counts,
                          const Expr *overlap) {
    const Expr *test = counts;
    if (is_lone(plan.code, STMT_IF) && plan.code->branch.likely) { // one fallback does for both
        test = make_both(tuner, test, plan.code->branch.condition);
        plan.code = plan.code->branch.body;
    }
    Stmt *versions = add_if(tuner, &(List){0}, test, plan.code, NULL);
    const Scope *scope = test ? scope_in_arm(tuner, NULL, versions, true) : NULL;
    if (counts) plan.code = simplify_list(tuner, scope, nest->values, plan.code);
    plan = finish_nest(tuner, scope, plan);
    versions->branch.condition = overlap ? make_both(tuner, test, overlap) : test;
    versions->branch.body = plan.code;
    // The block marks what is left as it was written.
    Stmt fallback = {STMT_BLOCK, nest->written->span,
                     .block.body = add(tuner, &(List){0}, nest->written)};
    versions->branch.otherwise = add(tuner, &(List){0}, &fallback);
    versions->branch.likely = true;
    plan.code = versions;
    return plan;
}

// False if the nest is better as it is. If `apart`, the plan is for arrays that a test finds so.
static bool plan_nest(Tuner *tuner, const Nest *nest, bool apart, Plan *plan) {
    const Stmt *simple;
    tuner->apart = apart;
    *plan = search(tuner, nest, &simple);
    Rivals rivals = {plan->code, nest->prepared, apart, nest->may_reach_registers};
    Cost tuned, written;
    price_rivals(tuner, &rivals, &tuned, &written);
    const Expr *overlap = NULL, *counts;
    if (apart) {
        overlap = test_of_overlap(tuner, plan->code) ?: test_of_overlap(tuner, nest->prepared);
        if (!overlap || is_constant(overlap)) return false;
        tuned.cycles += 2 * scalar_cycles(tuner, overlap);
        plan->changes |= 1U << CHANGE_TESTED_OVERLAP;
    }
    // The later passes simplify scalar code too, so only a large gain from that is believed.
    Cost simplified = estimate(tuner, NULL, simple);
    if (simplified.ideal <= written.ideal && simplified.cycles > written.cycles / 2 &&
        !nest->may_reach_registers)
        written.cycles = MIN(written.cycles, simplified.cycles);
    rivals.written = simple;
    if (!gains(plan->changes, tuned, written) || !test_of_counts(tuner, &rivals, &counts))
        return false;
    if (counts) plan->changes |= 1U << CHANGE_TESTED_COUNTS;
    if (counts || overlap) tuned.instructions += written.instructions;
    if (!take_memory(tuner, tuned, written)) return false;
    plan->cycles = tuned.cycles;
    tuner->apart = apart;
    *plan = counts || overlap ? with_fallback(tuner, nest, *plan, counts, overlap)
                              : finish_nest(tuner, NULL, *plan);
    tuner->apart = false;
    return true;
}

typedef struct Tuned {
    bool is_new;
    const Stmt *code;
    const char *rewrites; // NULL if it is only marked for the vectoriser
    bool stays_scalar;    // if it is not new
    bool is_speculative;
} Tuned;

static Tuned tune_nest(Tuner *tuner, const Values *values, const Stmt *stmt, int depth) {
    tuner->fuel = LEAST_FUEL;
    const Stmt *prepared = prepare_nest(tuner, stmt, depth);
    Contents contents = {.tuner = tuner};
    EACH_STATEMENT (part, prepared) any_expr(part, note_contents, &contents);
    if (!contents.elements) return (Tuned){.stays_scalar = true}; // it may be meant as a delay
    Nest nest = {values, stmt, prepared, contents.registers};
    const Expr *test = contents.floating ? test_of_overlap(tuner, prepared) : NULL;
    bool may_overlap = contents.floating && !(test && is_constant(test));
    Plan plan;
    if ((may_overlap && plan_nest(tuner, &nest, true, &plan)) ||
        (!contents.registers && plan_nest(tuner, &nest, false, &plan))) {
        char figure[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(figure, sizeof figure, "%.3g",
                        plan.cycles / count_elements(tuner, NULL, prepared));
        return (Tuned){
            true, plan.code, .is_speculative = speculates(plan.code) || speculates(prepared),
            .rewrites = arena_printf(tuner->arena, "%s; about %s cycles an element in all",
                                     describe(tuner, plan.changes), figure)};
    }
    if (contents.registers) return (Tuned){0};
    if (any_statement(stmt, is_changed_by_preparing, NULL)) {
        Tuned tuned = {.stays_scalar = true};
        EACH_STATEMENT (part, prepared)
            tuned.stays_scalar &= !any_in_scope(tuner, NULL, part, is_vector, tuner);
        return tuned;
    }
    plan = finish_nest(tuner, NULL, (Plan){.code = prepared});
    return (Tuned){true, plan.code, .is_speculative = speculates(plan.code),
                   .rewrites = plan.changes ? describe(tuner, plan.changes) : NULL};
}

static const Stmt *tune_list(Tuner *tuner, const Stmt *list, int depth, bool forks);

static void tune_statement(Tuner *tuner, const Values *values, Stmt *stmt, int depth) {
    if (is_loop(stmt) && only_computes(tuner, stmt, MOST_NODES)) {
        g_autoptr(Arena) scratch = tuner->scratch = arena_new();
        tuner->span = stmt->span;
        tuner->lacks_memory = false;
        Tuned tuned = tune_nest(tuner, values, stmt, depth);
        if (tuner->lacks_memory) g_array_append_val(tuner->cramped, stmt->span);
        if (tuned.is_new) {
            TunedNest nest = {stmt, add(tuner, &(List){0}, stmt), tuned.is_speculative};
            g_array_append_val(tuner->nests, nest);
            *stmt = (Stmt){STMT_BLOCK, stmt->span,
                           .block = {.body = tuned.code, .rewrites = tuned.rewrites}};
            return;
        }
        stmt->stays_scalar = tuned.stays_scalar;
    } else if (stmt->kind == STMT_WHILE) {
        stmt->stays_scalar = !is_counted_while(tuner, stmt);
    }
    if (stmt->kind == STMT_LOOP) stmt->stays_scalar |= holds_loop(stmt->loop.body);
    switch (stmt->kind) {
    case STMT_LOOP: stmt->loop.body = tune_list(tuner, stmt->loop.body, depth + 1, false); break;
    case STMT_IF:
    case STMT_WHILE:
        stmt->branch.body = tune_list(tuner, stmt->branch.body, depth, false);
        stmt->branch.otherwise = tune_list(tuner, stmt->branch.otherwise, depth, false);
        break;
    case STMT_BLOCK:
    case STMT_FOREVER:
    case STMT_PARALLEL:
        stmt->block.body = tune_list(tuner, stmt->block.body, depth, stmt->kind == STMT_PARALLEL);
        break;
    default: break;
    }
}

// If it `forks`, its statements do not run one after another.
static const Stmt *tune_list(Tuner *tuner, const Stmt *list, int depth, bool forks) {
    List result = {0};
    Values values = {0};
    EACH_STATEMENT (stmt, list) {
        tune_statement(tuner, &values, add(tuner, &result, stmt), depth);
        if (!forks) follow_constants(tuner, &values, stmt);
    }
    return result.first;
}

// Half of what seems free, as the later passes want their share.
static int spare_words(const Program *program) {
    int64_t words = MEMORY_WORDS - count_nodes(program->body);
    for (int i = 0; i < program->function_count; i++)
        words -= count_nodes(program->functions[i]->body);
    for (int i = 0; i < program->variable_count; i++) {
        const Variable *variable = program->variables[i];
        if (!variable->by_reference && !variable->overlays) words -= variable->type->words;
    }
    return (int)MAX(words / 2, 0);
}

const Program *rewrite_loops(const Program *program, Arena *arena, Tuning tuning) {
    bool any = holds_loop(program->body) || holds_loop(program->teardown);
    for (int i = 0; i < program->function_count; i++)
        any |= holds_loop(program->functions[i]->body);
    if (!any) return program;
    Tuner tuner = {arena,
                   program,
                   arena_list(arena),
                   arena_list(arena),
                   .aliases = arena_table(arena, g_int64_hash, g_int64_equal),
                   .spells_out = tuning.spells_out,
                   .spare_words = spare_words(program) / tuning.thrift,
                   .cramped = tuning.cramped ?: arena_array(arena, sizeof(Span)),
                   .nests = tuning.nests ?: arena_array(arena, sizeof(TunedNest)),
                   .guesses = arena_array(arena, sizeof(Guess))};
    survey_variables(&tuner);
    Program *result = arena_copy(arena, program, sizeof *program);
    result->body = tune_list(&tuner, program->body, 0, false);
    result->teardown = tune_list(&tuner, program->teardown, 0, false);
    const Function **functions = ARENA_NEW(arena, const Function *, program->function_count);
    for (int i = 0; i < program->function_count; i++) {
        Function *function = arena_copy(arena, program->functions[i], sizeof *function);
        function->body = tune_list(&tuner, function->body, 0, false);
        functions[i] = function;
    }
    result->functions = functions;
    result->variables = (const Variable *const *)tuner.variables->pdata;
    result->variable_count = (int)tuner.variables->len;
    result->bases_stay_in_memory = tuner.bases_stay_in_memory;
    return result;
}
