// Sizes up the functions, counts calls and assignments, and decides what to inline.
#include "compiler/tungsten/front/visit.h"
#include "compiler/tungsten/lower/lowering.h"

enum {
    SMALL_FUNCTION = 12, // always inlined: a call would take about as much room
    LARGE_FUNCTION = 24,
    INLINE_BUDGET = 400, // what all the further copies of a larger function may add up to
    CALL_SIZE = 3,
    NEST_GROWTH = 4, // by rewriting, which must not cost a function its inlining
};

typedef struct SizeSurvey {
    Lowering *lowering;
    GPtrArray *callees; // of the body that is being walked, once for each call
    uint64_t size;
    int depth;         // of its deepest call
    int endless_loops; // around the statement
    bool starts_background, sends;
} SizeSurvey;

static void survey_place(const Place *place, void *context) {
    SizeSurvey *survey = context;
    survey->size += place->variable->type->kind != TYPE_SCALAR;
}

static void survey_call(SizeSurvey *survey, const Expr *call) {
    const Function *function = call->call.function;
    FunctionFacts *callee = &survey->lowering->functions[function->id];
    g_ptr_array_add(survey->callees, (void *)function);
    callee->is_called_endlessly |= survey->endless_loops > 0;
    survey->starts_background |= callee->starts_background;
    survey->sends |= callee->sends;
    survey->depth = MAX(survey->depth, callee->depth);
    survey->size +=
        callee->inlined ? callee->size : (uint64_t)CALL_SIZE + function->parameter_count;
    for (int i = 0; i < function->parameter_count; i++) {
        const Place *place = call->call.arguments[i].place;
        if (!place) continue;
        VariableFacts *facts = &survey->lowering->variables[function->parameters[i]->id];
        if (!facts->argument) facts->argument = place;
        facts->varies |= place->subscript_count || place->variable != facts->argument->variable ||
                         place->offset != facts->argument->offset;
    }
}

static void survey_expr(const Expr *expr, void *context) {
    SizeSurvey *survey = context;
    survey->size += expr->kind == EXPR_OPERATION;
    if (expr->kind == EXPR_CALL) survey_call(survey, expr);
}

static bool survey_statement(const Stmt *stmt, void *context);

static Visitor surveyor(SizeSurvey *survey) {
    return (Visitor){survey_statement, survey_expr, survey_place, survey};
}

static bool survey_statement(const Stmt *stmt, void *context) {
    SizeSurvey *survey = context;
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_REBASE:
        survey->lowering->variables[stmt->assign.place->variable->id].assignments++;
        break;
    case STMT_BACKGROUND: survey->starts_background = true; break;
    case STMT_IF:
    case STMT_WHILE:
    case STMT_LOOP:
    case STMT_PUT:
    case STMT_BIND:
    case STMT_FLIP:
    case STMT_RESET: survey->size++; break;
    default: break;
    }
    survey->sends |= stmt->kind == STMT_PUT;
    bool endless = stmt->kind == STMT_FOREVER || (stmt->kind == STMT_LOOP && !stmt->loop.upper);
    Visitor visitor = surveyor(survey);
    uint64_t before = survey->size;
    survey->endless_loops += endless;
    visit_parts(&visitor, stmt);
    uint64_t added = survey->size - before;
    if (stmt->kind == STMT_BLOCK && stmt->block.rewrites && added > LARGE_FUNCTION)
        survey->size = before + MAX(added / NEST_GROWTH, LARGE_FUNCTION);
    survey->endless_loops -= endless;
    return false;
}

static void survey_statements(SizeSurvey *survey, const Stmt *list) {
    Visitor visitor = surveyor(survey);
    visit_statements(&visitor, list);
}

static void count_calls(Lowering *lowering, const GPtrArray *callees, uint64_t copies) {
    EACH (Function, callee, callees) {
        uint64_t *calls = &lowering->functions[callee->id].calls;
        *calls = MIN(*calls + copies, MAX_EXPANSION);
    }
}

// A collective, and the counts and truth values that steer it, mostly fold away with their constant
// arguments. So copies of those take less room than one subroutine that serves every case.
static bool is_large_formula(const Function *function, const SizeSurvey *survey) {
    return function->has_result && function->result != SCALAR_XP && function->result != SCALAR_U1 &&
           !survey->sends && survey->size > LARGE_FUNCTION;
}

// The standard modules say `inline` for speed alone, so it gives way where copies only take room:
// for all functions if nothing is folded, and for large formulas if memory is short.
static bool asks_to_be_inlined(const Module *module, const Function *function,
                               const SizeSurvey *survey) {
    if (!function->is_inline || !function->span.source->is_standard) return function->is_inline;
    bool is_tight = module->optimises_size || module->options->unoptimised;
    return !module->options->debug && !(is_tight && is_large_formula(function, survey));
}

void decide_inlining(Lowering *lowering) {
    Module *module = lowering->module;
    const Program *program = module->program;
    g_autofree GPtrArray **callees = g_new(GPtrArray *, program->function_count + 1);
    for (int i = 0; i < program->function_count; i++) {
        SizeSurvey survey = {lowering, .callees = callees[i] = arena_list(module->arena)};
        survey_statements(&survey, program->functions[i]->body);
        lowering->functions[i].size = MIN(survey.size, MAX_EXPANSION);
        lowering->functions[i].depth = survey.depth + 1;
        lowering->functions[i].starts_background = survey.starts_background;
        lowering->functions[i].sends = survey.sends;
        lowering->functions[i].inlined =
            asks_to_be_inlined(module, program->functions[i], &survey) ||
            survey.starts_background || survey.size <= SMALL_FUNCTION;
    }
    for (int i = 0; i < program->channel_count; i++) {
        const Channel *channel = program->channels[i];
        if (channel->kind == CHANNEL_FIFO && channel->owner && channel->fifo.store->owner)
            lowering->functions[channel->owner->id].fifos |= 1U << channel->fifo.number;
    }
    SizeSurvey survey = {lowering, .callees = arena_list(module->arena)};
    survey_statements(&survey, program->body);
    survey_statements(&survey, program->teardown);
    count_calls(lowering, survey.callees, 1);

    uint64_t budget = module->optimises_size || module->options->unoptimised ? 0 : INLINE_BUDGET;
    for (int i = program->function_count - 1; i >= 0; i--) {
        FunctionFacts *facts = &lowering->functions[i];
        if (!facts->calls) continue;
        facts->inlined |= (facts->calls - 1) * facts->size <= budget;
        EACH (Function, callee, callees[i])
            lowering->functions[callee->id].is_called_endlessly |= facts->is_called_endlessly;
        count_calls(lowering, callees[i], facts->inlined ? facts->calls : 1);
    }
}
