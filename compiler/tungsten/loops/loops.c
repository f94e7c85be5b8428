// Finds the nests of a program, and puts the best form of each in its place.
#include "compiler/tungsten/loops/loops.h"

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
    EACH_STATEMENT(stmt, list) {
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
    contents->floating |= is_floating(variable);
    contents->registers |= is_floating(variable) && may_be_register(contents->tuner, variable);
    return false;
}

static bool has_call(const Expr *expr, G_GNUC_UNUSED void *context) {
    return expr->kind == EXPR_CALL;
}

static bool is_changed_by_preparing(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_WHILE || any_own_expr(stmt, has_call, NULL);
}

static Plan search(Tuner *tuner, const Values *values, const Stmt *prepared) {
    tuner->fuel = LEAST_FUEL + FUEL_PER_NODE * count_nodes(prepared);
    const Stmt *simple = simplify_list(tuner, NULL, values, prepared);
    g_array_set_size(tuner->guesses, 0);
    guess_ranges(tuner, NULL, &(Stmt){STMT_BLOCK, .block.body = simple}, tuner->guesses);
    Plan plan = improve_nest(tuner, values, simple);
    if (plan.changes) plan.code = simplify_list(tuner, NULL, values, plan.code);
    return plan;
}

// An estimate can be out, so a nest is rewritten only for a clear gain; and for more, if
// it rests on a guess.
static bool gains(Tuner *tuner, unsigned changes, Cost after, Cost before) {
    enum { LEAST_CYCLES = 8, GUESSES = 1U << CHANGE_TESTED_OVERLAP | 1U << CHANGE_TESTED_RANGES };
    double share = changes & GUESSES ? 0.7 : 0.9;
    int growth = INSTRUCTION_WORDS * MAX(after.instructions - before.instructions, 0);
    if (after.cycles >= share * before.cycles - LEAST_CYCLES ||
        growth + after.words > tuner->spare_words)
        return false;
    tuner->spare_words -= growth + (tuner->spells_out ? after.words : 0);
    return true;
}

// The best form for arrays that lie apart, with the nest as it was written for those that do not.
static Plan plan_apart(Tuner *tuner, const Values *values, const Stmt *stmt, const Stmt *prepared,
                       bool may_reach_registers) {
    tuner->apart = true;
    Plan plan = search(tuner, values, prepared);
    Cost cost = estimate(tuner, NULL, plan.code);
    Plan finished = finish_nest(tuner, plan);
    tuner->apart = false;
    const Expr *test = test_of_overlap(tuner, plan.code) ?: test_of_overlap(tuner, prepared);
    if (!test || is_constant(test)) return (Plan){0};
    Cost written = estimate(tuner, NULL, prepared);
    if (may_reach_registers) // every access then happens, and in its turn
        written.cycles += cost.ideal * 4 + (written.cycles - written.ideal) / 2;
    cost.cycles += 2 * scalar_cycles(tuner, test);
    cost.instructions += written.instructions;
    if (!gains(tuner, 1U << CHANGE_TESTED_OVERLAP, cost, written)) return (Plan){0};
    // The block marks what is left as it was written.
    const Stmt *fallback =
        add(tuner, &(List){0},
            &(Stmt){STMT_BLOCK, stmt->span, .block.body = add(tuner, &(List){0}, stmt)});
    Stmt *versions = add_if(tuner, &(List){0}, test, finished.code, fallback);
    versions->branch.likely = true;
    return (Plan){versions, finished.changes | 1U << CHANGE_TESTED_OVERLAP, cost.cycles};
}

typedef struct Tuned {
    bool is_new;
    const Stmt *code;
    const char *rewrites; // NULL if it is only marked for the vectoriser
} Tuned;

static Tuned tune_nest(Tuner *tuner, const Values *values, const Stmt *stmt, int depth) {
    tuner->fuel = LEAST_FUEL;
    const Stmt *prepared = prepare_nest(tuner, stmt, depth);
    Contents contents = {.tuner = tuner};
    EACH_STATEMENT(part, prepared) any_expr(part, note_contents, &contents);
    if (!contents.elements) return (Tuned){0}; // it may be meant as a delay
    const Expr *test = contents.floating ? test_of_overlap(tuner, prepared) : NULL;
    Plan plan = {0};
    if (contents.floating && !(test && is_constant(test)))
        plan = plan_apart(tuner, values, stmt, prepared, contents.registers);
    if (!plan.code && contents.registers) return (Tuned){0};
    if (!plan.code) {
        plan = search(tuner, values, prepared);
        Cost cost = estimate(tuner, NULL, plan.code);
        plan.cycles = cost.cycles;
        if (!gains(tuner, plan.changes, cost, estimate(tuner, NULL, prepared))) {
            if (any_statement(stmt, is_changed_by_preparing, NULL)) return (Tuned){0};
            plan = finish_nest(tuner, (Plan){.code = prepared});
            return (Tuned){true, plan.code, plan.changes ? describe(tuner, plan.changes) : NULL};
        }
        plan = finish_nest(tuner, plan);
    }
    char figure[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(figure, sizeof figure, "%.3g",
                    plan.cycles / count_elements(tuner, NULL, prepared));
    return (Tuned){true, plan.code,
                   arena_printf(tuner->arena, "%s; about %s cycles an element in all",
                                describe(tuner, plan.changes), figure)};
}

static const Stmt *tune_list(Tuner *tuner, const Stmt *list, int depth, bool forks);

static void tune_statement(Tuner *tuner, const Values *values, Stmt *stmt, int depth) {
    if (is_loop(stmt) && only_computes(tuner, stmt, MOST_NODES)) {
        g_autoptr(Arena) scratch = tuner->scratch = arena_new();
        tuner->span = stmt->span;
        Tuned tuned = tune_nest(tuner, values, stmt, depth);
        if (tuned.is_new) {
            *stmt = (Stmt){STMT_BLOCK, stmt->span,
                           .block = {.body = tuned.code, .rewrites = tuned.rewrites}};
            return;
        }
    }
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
    EACH_STATEMENT(stmt, list) {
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

const Program *rewrite_loops(const Program *program, Arena *arena, bool spells_out) {
    bool any = holds_loop(program->body) || holds_loop(program->teardown);
    for (int i = 0; i < program->function_count; i++)
        any |= holds_loop(program->functions[i]->body);
    if (!any) return program;
    Tuner tuner = {arena,
                   program,
                   arena_list(arena),
                   arena_list(arena),
                   .aliases = arena_table(arena, g_int64_hash, g_int64_equal),
                   .spells_out = spells_out,
                   .spare_words = spare_words(program),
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
