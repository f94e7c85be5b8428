// Finds the nests of a program, and puts the best form of each in its place.
#include "compiler/tungsten/loops/loops.h"

#include "compiler/tungsten/loops/analysis/counters.h"
#include "compiler/tungsten/loops/audit.h"
#include "compiler/tungsten/loops/nest.h"

enum { MOST_NODES = 2000 }; // in a nest

static const Stmt *tune_list(Tuner *tuner, const Stmt *list, int depth, bool forks);

static void tune_statement(Tuner *tuner, const KnownValues *values, Stmt *stmt, int depth) {
    if (is_loop(stmt) && only_computes(tuner, stmt, MOST_NODES)) {
        g_autoptr(Arena) scratch = arena_new();
        tuner->scratch = scratch;
        tuner->span = stmt->span;
        tuner->lacks_memory = false;
        tune_nest(tuner, values, stmt, depth);
        if (tuner->lacks_memory) g_array_append_val(tuner->cramped, stmt->span);
        if (stmt->kind == STMT_BLOCK) return;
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
    KnownValues values = {0};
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
                   .withdrawn = arena_table(arena, NULL, NULL),
                   .guesses = arena_array(arena, sizeof(RangeGuess))};
    for (guint i = 0; tuning.audited && i < tuning.audited->len; i++) {
        const Stmt *block = g_array_index(tuning.audited, TunedNest, i).block;
        if (block->block.is_withdrawn) g_hash_table_add(tuner.withdrawn, span_key(block->span));
    }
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
