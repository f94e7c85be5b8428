// Sizes up the functions, counts calls and assignments, and decides what to inline.
#include "compiler/tungsten/lower/lowering.h"

enum {
    SMALL_FUNCTION = 12, // always inlined: a call would take about as much room
    INLINE_BUDGET = 400, // what all the further copies of a larger function may add up to
    CALL_SIZE = 3,
};

typedef struct Survey {
    Lowering *lowering;
    GPtrArray *callees; // of the body that is being walked, once for each call
    uint64_t size;
    int depth; // of its deepest call
} Survey;

static void survey_statements(Survey *survey, const Stmt *stmt);
static void survey_expr(Survey *survey, const Expr *expr);

static void survey_place(Survey *survey, const Place *place) {
    survey->size += place->variable->type->kind != TYPE_SCALAR;
    for (int i = 0; i < place->subscript_count; i++)
        survey_expr(survey, place->subscripts[i].index);
}

static void survey_call(Survey *survey, const Expr *call) {
    const Function *function = call->call.function;
    const FunctionFacts *callee = &survey->lowering->functions[function->id];
    g_ptr_array_add(survey->callees, (void *)function);
    survey->depth = MAX(survey->depth, callee->depth);
    survey->size +=
        callee->inlined ? callee->size : (uint64_t)CALL_SIZE + function->parameter_count;
    for (int i = 0; i < function->parameter_count; i++) {
        const Place *place = call->call.arguments[i].place;
        if (!place) {
            survey_expr(survey, call->call.arguments[i].value);
            continue;
        }
        survey_place(survey, place);
        VariableFacts *facts = &survey->lowering->variables[function->parameters[i]->id];
        if (!facts->argument) facts->argument = place;
        facts->varies |= place->subscript_count || place->variable != facts->argument->variable ||
                         place->offset != facts->argument->offset;
    }
}

static void survey_expr(Survey *survey, const Expr *expr) {
    if (!expr) return;
    switch (expr->kind) {
    case EXPR_LOAD:
    case EXPR_ADDRESS: survey_place(survey, expr->place); break;
    case EXPR_OPERATION:
        survey->size++;
        for (int i = 0; i < operator_arity(expr->operation.op); i++)
            survey_expr(survey, expr->operation.operands[i]);
        break;
    case EXPR_CALL: survey_call(survey, expr); break;
    case EXPR_SEQUENCE:
        survey_statements(survey, expr->sequence.statements);
        survey_expr(survey, expr->sequence.value);
        break;
    default: break;
    }
}

static void survey_statement(Survey *survey, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_REBASE:
        survey->lowering->variables[stmt->assign.place->variable->id].assignments++;
        survey_place(survey, stmt->assign.place);
        survey_expr(survey, stmt->assign.value);
        break;
    case STMT_COPY:
        survey_place(survey, stmt->copy.to);
        survey_place(survey, stmt->copy.from);
        break;
    case STMT_EVALUATE:
    case STMT_RETURN: survey_expr(survey, stmt->value); break;
    case STMT_IF:
    case STMT_WHILE:
        survey->size++;
        survey_expr(survey, stmt->branch.condition);
        survey_statements(survey, stmt->branch.body);
        survey_statements(survey, stmt->branch.otherwise);
        break;
    case STMT_LOOP:
        survey->size++;
        survey_expr(survey, stmt->loop.lower);
        survey_expr(survey, stmt->loop.upper);
        survey_statements(survey, stmt->loop.body);
        break;
    case STMT_BLOCK:
    case STMT_FOREVER:
    case STMT_PARALLEL:
    case STMT_BACKGROUND: survey_statements(survey, stmt->block.body); break;
    case STMT_PUT:
    case STMT_BIND:
        survey->size++;
        survey_expr(survey, stmt->put.value);
        break;
    case STMT_FLIP:
    case STMT_RESET: survey->size++; break;
    case STMT_DECLARE: break;
    }
}

static void survey_statements(Survey *survey, const Stmt *stmt) {
    for (; stmt; stmt = stmt->next) survey_statement(survey, stmt);
}

static void count_calls(Lowering *lowering, const GPtrArray *callees, uint64_t copies) {
    EACH (Function, callee, callees) {
        uint64_t *calls = &lowering->functions[callee->id].calls;
        *calls = MIN(*calls + copies, MAX_EXPANSION);
    }
}

void survey_program(Lowering *lowering) {
    Module *module = lowering->module;
    const Program *program = module->program;
    g_autofree GPtrArray **callees = g_new(GPtrArray *, program->function_count + 1);
    for (int i = 0; i < program->function_count; i++) {
        Survey survey = {lowering, .callees = callees[i] = arena_list(module->arena)};
        survey_statements(&survey, program->functions[i]->body);
        lowering->functions[i].size = MIN(survey.size, MAX_EXPANSION);
        lowering->functions[i].depth = survey.depth + 1;
        lowering->functions[i].inlined =
            program->functions[i]->is_inline || survey.size <= SMALL_FUNCTION;
    }
    Survey survey = {lowering, .callees = arena_list(module->arena)};
    survey_statements(&survey, program->body);
    survey_statements(&survey, program->teardown);
    count_calls(lowering, survey.callees, 1);

    uint64_t budget = module->frugal || module->options->unoptimised ? 0 : INLINE_BUDGET;
    for (int i = program->function_count - 1; i >= 0; i--) {
        FunctionFacts *facts = &lowering->functions[i];
        if (!facts->calls) continue;
        facts->inlined |= (facts->calls - 1) * facts->size <= budget;
        count_calls(lowering, callees[i], facts->inlined ? facts->calls : 1);
    }
}
