// Finds what each statement may do, and which variables pass between threads.
#include "compiler/tungsten/c/writer.h"

#include "compiler/tungsten/front/visit.h"

// Uses of variables

typedef struct UseSurvey {
    CWriter *writer;
    const Stmt *thread; // the branch or the background loop around the statement
    bool *concurrent;   // by function: a thread may call it
    bool is_concurrent;
    bool is_final; // it is known which `parallel`s need threads
} UseSurvey;

static void note_use(const Place *place, void *context) {
    const UseSurvey *survey = context;
    const Variable *variable = place->variable;
    CWriter *writer = survey->writer;
    if (variable->file_level) return;
    VariableUse *root = &writer->facts[variable_root(variable)->id];
    bool is_outer = writer->facts[variable->id].thread != survey->thread;
    writer->facts[variable->id].is_captured |= is_outer;
    root->is_captured |= root->thread != survey->thread;
    GPtrArray *captures = g_hash_table_lookup(writer->captures, survey->thread);
    if (captures && (is_outer || variable == survey->thread->loop.index) &&
        !g_ptr_array_find(captures, variable, NULL))
        g_ptr_array_add(captures, (void *)variable);
}

static void note_expr(const Expr *expr, void *context) {
    const UseSurvey *survey = context;
    if (expr->kind == EXPR_CALL)
        survey->concurrent[expr->call.function->id] |= survey->is_concurrent;
    survey->writer->has_socket_streams |=
        expr->kind == EXPR_DESCRIPTOR && expr->channel->kind == CHANNEL_SOCKET;
}

static bool note_statement(const Stmt *stmt, void *context);

static Visitor use_visitor(UseSurvey *survey) {
    return (Visitor){note_statement, note_expr, note_use, survey};
}

static void note_thread(UseSurvey survey, const Stmt *thread) {
    survey.thread = thread;
    survey.is_concurrent = true;
    Visitor visitor = use_visitor(&survey);
    if (note_statement(thread, &survey)) visit_parts(&visitor, thread);
}

static void note_walk(UseSurvey *survey, const Walk *walk) {
    Visitor visitor = use_visitor(survey);
    visit_expr(&visitor, &(Expr){EXPR_LOAD, .place = walk->first});
    for (int level = 0; level < walk->rank; level++) {
        visit_expr(&visitor, walk->extents[level]);
        visit_expr(&visitor, walk->strides[level]);
    }
}

static bool note_statement(const Stmt *stmt, void *context) {
    UseSurvey *survey = context;
    CWriter *writer = survey->writer;
    if (survey->is_concurrent) g_hash_table_add(writer->concurrent, (void *)stmt);
    switch (stmt->kind) {
    case STMT_DECLARE: writer->facts[stmt->variable->id].thread = survey->thread; return true;
    case STMT_LOOP: writer->facts[stmt->loop.index->id].thread = survey->thread; return true;
    case STMT_REBASE: return writer->has_rebase = true;
    case STMT_RESET: note_walk(survey, &stmt->channel->walk); return true;
    case STMT_ASSIGN: {
        const Variable *variable = stmt->assign.place->variable;
        writer->facts[variable->id].assignments++;
        writer->facts[variable->id].is_initialised |= is_initialiser(stmt, variable);
        return true;
    }
    case STMT_BACKGROUND:
        writer->has_background = true;
        g_hash_table_insert(writer->captures, (void *)stmt->block.body, arena_list(writer->arena));
        note_thread(*survey, stmt->block.body);
        return false;
    case STMT_PARALLEL:
        if (survey->is_final && !needs_threads(writer, stmt)) return true;
        for (const Stmt *branch = stmt->block.body; branch; branch = branch->next)
            note_thread(*survey, branch);
        return false;
    default: return true;
    }
}

// Callers come first.
static void survey_uses(CWriter *writer, bool is_final) {
    const Program *program = writer->program;
    writer->facts =
        ARENA_NEW(writer->arena, VariableUse, program->variable_count + REGISTER_VARIABLES);
    UseSurvey survey = {writer,
                        .concurrent = ARENA_NEW(writer->arena, bool, program->function_count),
                        .is_final = is_final};
    Visitor visitor = use_visitor(&survey);
    visit_statements(&visitor, program->body);
    for (int id = program->function_count; id--;) {
        survey.is_concurrent = survey.concurrent[id];
        visit_statements(&visitor, program->functions[id]->body);
    }
}

bool is_fixed(const CWriter *writer, const Variable *variable) {
    const VariableUse *facts = &writer->facts[variable->id];
    return is_plain_scalar(variable) && variable->type->scalar != SCALAR_U64 &&
           variable->accumulator == UNSET && facts->assignments == facts->is_initialised;
}

// Effects

typedef struct EffectSearch {
    CWriter *writer;
    Effects effects;
} EffectSearch;

static bool reaches_outside(const Variable *variable) {
    return variable->file_level || has_runtime_address(variable) || variable->overlays ||
           variable->address_taken || variable->address != UNSET;
}

static Effects accumulator_effect(const Variable *variable) {
    return variable->accumulator == UNSET ? 0 : FIRST_ACCUMULATOR << variable->accumulator;
}

static Effects store_effects(const Place *place) {
    return STORES | (reaches_outside(place->variable) ? WRITES_OUTSIDE : 0) |
           accumulator_effect(place->variable);
}

static Effects load_effects(const CWriter *writer, const Variable *variable) {
    bool is_shared = reaches_outside(variable) || writer->facts[variable->id].is_captured;
    return (is_shared && !is_fixed(writer, variable) ? READS_SHARED : 0) |
           accumulator_effect(variable) | (variable->rebased ? FAULTS : 0);
}

static Effects channel_effects(const CWriter *writer, const Channel *channel) {
    bool waits = channel->kind == CHANNEL_STREAM ? writer->has_socket_streams
                                                 : channel->kind != CHANNEL_ITERATOR;
    return (channel_is_cursor(channel) ? READS_SHARED : 0) | (waits ? WAITS : 0);
}

static void add_expr_effects(const Expr *expr, void *context) {
    EffectSearch *search = context;
    const CWriter *writer = search->writer;
    if (expr->kind == EXPR_LOAD) search->effects |= load_effects(writer, expr->place->variable);
    if (expr->kind == EXPR_TAKE) search->effects |= TAKES | channel_effects(writer, expr->channel);
    if (expr->kind == EXPR_CALL)
        search->effects |= writer->function_effects[expr->call.function->id];
    if (expr->kind != EXPR_OPERATION) return;
    Operator op = expr->operation.op;
    const Expr *divisor = expr->operation.operands[1];
    if (expr->operation.must_fit ||
        ((op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && !scalar_info[expr->type].is_float &&
         (divisor->kind != EXPR_CONSTANT || !divisor->bits)))
        search->effects |= FAULTS;
}

static bool add_statement_effects(const Stmt *stmt, void *context) {
    EffectSearch *search = context;
    search->effects |= statement_effects(search->writer, stmt);
    return false;
}

static Visitor effect_visitor(EffectSearch *search) {
    return (Visitor){add_statement_effects, add_expr_effects, NULL, search};
}

Effects expr_effects(CWriter *writer, const Expr *expr) {
    EffectSearch search = {writer, 0};
    Visitor visitor = effect_visitor(&search);
    visit_expr(&visitor, expr);
    return search.effects;
}

static Effects list_effects(CWriter *writer, const Stmt *list) {
    Effects effects = 0;
    for (; list; list = list->next) effects |= statement_effects(writer, list);
    return effects;
}

static Effects part_effects(CWriter *writer, const Stmt *stmt) {
    EffectSearch search = {writer, 0};
    Visitor visitor = effect_visitor(&search);
    visit_parts(&visitor, stmt);
    return search.effects;
}

bool needs_threads(CWriter *writer, const Stmt *parallel) {
    return list_effects(writer, parallel->block.body) & (WAITS | ANY_ACCUMULATOR);
}

Yielding loop_yielding(CWriter *writer, const Stmt *loop) {
    if (loop->kind == STMT_LOOP && loop->loop.upper) return YIELD_NEVER;
    Effects effects = part_effects(writer, loop);
    if (loop->kind != STMT_LOOP && !(effects & (STORES | WRITES_OUTSIDE | TAKES | WAITS)))
        return YIELD_IDLE;
    bool has_other_threads =
        writer->has_background || g_hash_table_contains(writer->concurrent, loop);
    bool goes_on = loop->kind != STMT_WHILE || loop->branch.condition->kind == EXPR_CONSTANT;
    return has_other_threads && (goes_on || effects & READS_SHARED) ? YIELD_EACH_TRIP : YIELD_NEVER;
}

static Effects find_effects(CWriter *writer, const Stmt *stmt) {
    Effects parts = part_effects(writer, stmt);
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_REBASE: return parts | store_effects(stmt->assign.place);
    case STMT_COPY:
        return parts | store_effects(stmt->copy.to) |
               load_effects(writer, stmt->copy.from->variable);
    case STMT_WHILE:
    case STMT_LOOP:
    case STMT_FOREVER: return parts | (loop_yielding(writer, stmt) ? WAITS : 0);
    case STMT_PARALLEL: return parts | (needs_threads(writer, stmt) ? WAITS : 0);
    case STMT_BACKGROUND: return (parts & ANY_ACCUMULATOR) | DETACHES | WRITES_OUTSIDE | STORES;
    case STMT_RETURN: return parts | RETURNS;
    case STMT_PUT: return parts | WRITES_OUTSIDE | channel_effects(writer, stmt->put.channel);
    case STMT_FLIP:
    case STMT_RESET:
    case STMT_BIND: return parts | WRITES_OUTSIDE | STORES;
    case STMT_BLOCK:
    case STMT_DECLARE:
    case STMT_EVALUATE:
    case STMT_IF:
    case STMT_PROBE: break;
    }
    return parts;
}

Effects statement_effects(CWriter *writer, const Stmt *stmt) {
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->effects, stmt, NULL, &known))
        return GPOINTER_TO_UINT(known);
    Effects effects = find_effects(writer, stmt);
    g_hash_table_insert(writer->effects, (void *)stmt, GUINT_TO_POINTER(effects));
    return effects;
}

// The first survey takes every branch for a thread. The effects then tell which need to be.
void survey_kernel(CWriter *writer) {
    const Program *program = writer->program;
    survey_uses(writer, false);
    writer->function_effects = ARENA_NEW(writer->arena, Effects, program->function_count);
    for (int id = 0; id < program->function_count; id++) {
        const Function *function = program->functions[id];
        Effects own = is_assertion(function) ? 0 : list_effects(writer, function->body);
        writer->function_effects[id] = (own & ~(STORES | RETURNS)) | FAULTS;
    }
    writer->is_scheduled = list_effects(writer, program->body) & (WAITS | DETACHES);
    survey_uses(writer, true);
}
