// One walk of the whole program, for what a nest cannot tell by itself: who calls each function,
// what range a scalar keeps to, how far its values travel, and where `.base` may point.
#include "compiler/tungsten/loops/analysis/scope.h"

// A value that a scalar is given: once and for all, by one of its function's calls, or by a loop.
typedef struct Definition {
    const Variable *variable;
    const Expr *least, *most;
    enum { INITIALISED, PASSED, COUNTED, ASSIGNED } how;
} Definition;

typedef struct Shadowed {
    int id, depth;
} Shadowed;

typedef struct Survey {
    Tuner *tuner;
    const Variable *assigned; // by the statement at hand, if that has no other effect
    int depth;                // of loops
    int thread;               // counts functions too
    int threads;              // so far
    int *set_at;      // by variable: the depth of the assignment that is sure to have run last
    int *thread_of;   // by variable: the one thread that names it, or UNSET for several
    GArray *undo;     // of Shadowed: earlier values of `set_at`
    GArray *given;    // of Definition, with callers before the functions that they call
    GPtrArray *moves; // the STMT_REBASEs
} Survey;

static void survey_list(Survey *survey, const Stmt *list);

static void define(Survey *survey, Definition definition) {
    if (definition.variable->type->kind == TYPE_SCALAR && is_narrow_integer(definition.least->type))
        g_array_append_val(survey->given, definition);
}

static void note_mention(Survey *survey, const Variable *variable) {
    int *thread = &survey->thread_of[variable->id];
    *thread = !*thread || *thread == survey->thread ? survey->thread : UNSET;
}

static void note_argument(Tuner *tuner, const Variable *parameter, const Place *place) {
    uint32_t words = place->type->words ?: facts_of(tuner, place->variable)->most_words;
    VariableFacts *facts = facts_of(tuner, parameter);
    facts->most_words = MAX(facts->most_words, words);
}

static bool survey_expr(const Expr *expr, void *context) {
    Survey *survey = context;
    if (expr->kind == EXPR_LOAD) {
        const Variable *variable = expr->place->variable;
        VariableFacts *facts = facts_of(survey->tuner, variable);
        facts->is_unread &= variable == survey->assigned;
        facts->private_depth = MIN(facts->private_depth, survey->set_at[variable->id]);
        note_mention(survey, variable);
    } else if (expr->kind == EXPR_SEQUENCE) {
        survey_list(survey, expr->sequence.statements);
    } else if (expr->kind == EXPR_CALL) {
        const Function *function = expr->call.function;
        g_ptr_array_add(survey->tuner->functions[function->id].calls, (void *)expr);
        for (int i = 0; i < function->parameter_count; i++) {
            const Expr *value = expr->call.arguments[i].value;
            const Place *place = expr->call.arguments[i].place;
            if (place) note_argument(survey->tuner, function->parameters[i], place);
            if (value) define(survey, (Definition){function->parameters[i], value, value, PASSED});
        }
    }
    return any_operand(expr, survey_expr, survey);
}

static void survey_assignment(Survey *survey, const Stmt *stmt) {
    const Variable *variable = stmt->assign.place->variable;
    facts_of(survey->tuner, variable)->writes++;
    note_mention(survey, variable);
    if (!is_plain_scalar(variable)) return;
    const Expr *value = stmt->assign.value;
    define(survey, (Definition){variable, value, value,
                                is_initialiser(stmt, variable) ? INITIALISED : ASSIGNED});
    if (survey->set_at[variable->id] == survey->depth) return;
    Shadowed shadowed = {variable->id, survey->set_at[variable->id]};
    g_array_append_val(survey->undo, shadowed);
    survey->set_at[variable->id] = survey->depth;
}

static void forget_assignments(Survey *survey, guint kept) {
    for (guint i = survey->undo->len; i-- > kept;) {
        Shadowed shadowed = g_array_index(survey->undo, Shadowed, i);
        survey->set_at[shadowed.id] = shadowed.depth;
    }
    g_array_set_size(survey->undo, kept);
}

static void survey_walk(Survey *survey, const Walk *walk) {
    survey_expr(&(Expr){EXPR_LOAD, .place = walk->first}, survey);
    for (int level = 0; level < walk->rank; level++) {
        if (level) survey_expr(walk->extents[level], survey);
        survey_expr(walk->strides[level], survey);
    }
}

static void survey_statement(Survey *survey, const Stmt *stmt) {
    Parts parts;
    find_parts(stmt, &parts);
    if (parts.destination.kind == EXPR_LOAD) any_operand(&parts.destination, survey_expr, survey);
    bool only_assigns = stmt->kind == STMT_ASSIGN && !may_fault(stmt->assign.value);
    survey->assigned = only_assigns ? stmt->assign.place->variable : NULL;
    for (int i = 0; i < 2 && parts.values[i]; i++) survey_expr(parts.values[i], survey);
    survey->assigned = NULL;
    bool is_counted = stmt->kind == STMT_LOOP;
    if (is_counted) facts_of(survey->tuner, stmt->loop.index)->is_index = true;
    if (is_counted && stmt->loop.upper)
        define(survey, (Definition){stmt->loop.index, stmt->loop.lower, stmt->loop.upper, COUNTED});
    if (stmt->kind == STMT_ASSIGN) survey_assignment(survey, stmt);
    if (stmt->kind == STMT_RESET) survey_walk(survey, &stmt->channel->walk);
    if (stmt->kind == STMT_REBASE) g_ptr_array_add(survey->moves, (void *)stmt);

    bool forks = stmt->kind == STMT_PARALLEL || stmt->kind == STMT_BACKGROUND;
    survey->tuner->has_threads |= forks;
    int thread = survey->thread;
    survey->depth += is_counted;
    for (int i = 0; i < 2; i++) {
        guint kept = survey->undo->len;
        EACH_STATEMENT (inner, parts.lists[i]) {
            if (forks) survey->thread = ++survey->threads;
            survey_statement(survey, inner);
        }
        forget_assignments(survey, kept);
    }
    survey->depth -= is_counted;
    survey->thread = thread;
}

static void survey_list(Survey *survey, const Stmt *list) {
    guint kept = survey->undo->len;
    EACH_STATEMENT (stmt, list) survey_statement(survey, stmt);
    forget_assignments(survey, kept);
}

static void survey_body(Survey *survey, const Stmt *body) {
    survey->thread = ++survey->threads;
    survey_list(survey, body);
}

static void find_ranges(Survey *survey) {
    Tuner *tuner = survey->tuner;
    g_autofree bool *passed = g_new0(bool, tuner->variables->len);
    for (guint i = 0; i < survey->given->len; i++) {
        Definition given = g_array_index(survey->given, Definition, i);
        const Variable *variable = given.variable;
        VariableFacts *facts = facts_of(tuner, variable);
        // A teardown block may run before the initialisers do.
        if (given.how == ASSIGNED || facts->writes != (given.how == INITIALISED) ||
            !is_plain_scalar(variable) || (variable->file_level && tuner->program->teardown))
            continue;
        Interval range = {expr_range(tuner, NULL, given.least).least,
                          expr_range(tuner, NULL, given.most).most - (given.how == COUNTED)};
        range.most = MAX(range.most, range.least);
        if (passed[variable->id])
            range = (Interval){MIN(range.least, facts->range.least),
                               MAX(range.most, facts->range.most)};
        passed[variable->id] = true;
        facts->range = range;
    }
}

// Bases

// Whether the value is the start of an array that is in memory and as long as `words`, given that
// the scalars in `holders` are.
static bool is_array_start(const Expr *value, const bool *holders, uint32_t words) {
    while (is_operation(value, OPERATOR_CONVERT) && is_narrow_integer(operand(value, 0)->type))
        value = operand(value, 0);
    if (value->kind == EXPR_LOAD) return holders[value->place->variable->id];
    if (value->kind != EXPR_ADDRESS) return false;
    const Variable *array = value->place->variable;
    return !array->by_reference && variable_root(array)->address < MAPPED_FIRST &&
           !value->place->subscript_count && !value->place->offset && words <= array->type->words;
}

// True of swaps and rotations among arrays of one size, through scalars that are written once.
static bool bases_stay_in_memory(const Survey *survey) {
    uint32_t words = 0;
    EACH (Stmt, move, survey->moves) words = MAX(words, move->assign.place->variable->type->words);
    g_autofree bool *holders = g_new0(bool, survey->tuner->variables->len);
    for (guint i = 0; words && i < survey->given->len; i++) {
        Definition given = g_array_index(survey->given, Definition, i);
        holders[given.variable->id] = given.how == INITIALISED &&
                                      facts_of(survey->tuner, given.variable)->writes == 1 &&
                                      is_array_start(given.least, holders, words);
    }
    EACH (Stmt, move, survey->moves)
        if (!is_array_start(move->assign.value, holders, words) ||
            variable_root(move->assign.place->variable)->address >= MAPPED_FIRST)
            return false;
    return true;
}

void survey_variables(Tuner *tuner) {
    const Program *program = tuner->program;
    VariableFacts *facts = ARENA_NEW(tuner->arena, VariableFacts, program->variable_count);
    for (int i = 0; i < program->variable_count; i++) {
        facts[i] = (VariableFacts){.is_unread = is_plain_scalar(program->variables[i]),
                                   .range = ANY_XP,
                                   .private_depth = INT_MAX};
        g_ptr_array_add(tuner->variables, (void *)program->variables[i]);
        g_ptr_array_add(tuner->facts, &facts[i]);
    }
    tuner->functions = ARENA_NEW(tuner->arena, FunctionFacts, program->function_count);
    for (int i = 0; i < program->function_count; i++)
        tuner->functions[i].calls = arena_list(tuner->arena);

    g_autoptr(Arena) arena = arena_new();
    Survey survey = {tuner,
                     .set_at = ARENA_NEW(arena, int, program->variable_count),
                     .thread_of = ARENA_NEW(arena, int, program->variable_count),
                     .undo = arena_array(arena, sizeof(Shadowed)),
                     .given = arena_array(arena, sizeof(Definition)),
                     .moves = arena_list(arena)};
    survey_body(&survey, program->body);
    survey_body(&survey, program->teardown);
    for (int i = program->function_count - 1; i >= 0; i--)
        survey_body(&survey, program->functions[i]->body);
    tuner->has_threads |= program->teardown != NULL;
    for (int i = 0; i < program->variable_count; i++)
        if (survey.thread_of[i] == UNSET || facts[i].is_unread) facts[i].private_depth = 0;
    find_ranges(&survey);
    tuner->bases_stay_in_memory = bases_stay_in_memory(&survey);
    for (int i = 0; i < program->function_count; i++)
        classify_function(tuner, program->functions[i]);
}
