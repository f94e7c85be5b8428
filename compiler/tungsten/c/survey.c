// Finds what each statement may do, and which variables pass between threads.
#include "compiler/tungsten/c/writer.h"

#include "compiler/tungsten/front/visit.h"

// Uses of variables

typedef struct Census {
    Writer *writer;
    const Stmt *thread; // the branch or the background loop around the statement
    bool *rivalled;     // by function: a thread may call it
    bool is_rivalled;
    bool is_final; // it is known which `parallel`s need threads
} Census;

static void note_use(const Place *place, void *context) {
    const Census *census = context;
    const Variable *variable = place->variable;
    Writer *writer = census->writer;
    if (variable->file_level) return;
    VariableFacts *root = &writer->facts[variable_root(variable)->id];
    bool is_outer = writer->facts[variable->id].thread != census->thread;
    writer->facts[variable->id].is_captured |= is_outer;
    root->is_captured |= root->thread != census->thread;
    GPtrArray *captures = g_hash_table_lookup(writer->captures, census->thread);
    if (captures && (is_outer || variable == census->thread->loop.index) &&
        !g_ptr_array_find(captures, variable, NULL))
        g_ptr_array_add(captures, (void *)variable);
}

static void note_expr(const Expr *expr, void *context) {
    const Census *census = context;
    if (expr->kind == EXPR_CALL) census->rivalled[expr->call.function->id] |= census->is_rivalled;
    census->writer->has_socket_streams |=
        expr->kind == EXPR_DESCRIPTOR && expr->channel->kind == CHANNEL_SOCKET;
}

static bool note_statement(const Stmt *stmt, void *context);

static Visitor census_taker(Census *census) {
    return (Visitor){note_statement, note_expr, note_use, census};
}

static void note_thread(Census census, const Stmt *thread) {
    census.thread = thread;
    census.is_rivalled = true;
    Visitor visitor = census_taker(&census);
    if (note_statement(thread, &census)) visit_parts(&visitor, thread);
}

static void note_walk(Census *census, const Walk *walk) {
    Visitor visitor = census_taker(census);
    visit_expr(&visitor, &(Expr){EXPR_LOAD, .place = walk->first});
    for (int level = 0; level < walk->rank; level++) {
        visit_expr(&visitor, walk->extents[level]);
        visit_expr(&visitor, walk->strides[level]);
    }
}

static bool note_statement(const Stmt *stmt, void *context) {
    Census *census = context;
    Writer *writer = census->writer;
    if (census->is_rivalled) g_hash_table_add(writer->rivalled, (void *)stmt);
    switch (stmt->kind) {
    case STMT_DECLARE: writer->facts[stmt->variable->id].thread = census->thread; return true;
    case STMT_LOOP: writer->facts[stmt->loop.index->id].thread = census->thread; return true;
    case STMT_REBASE: return writer->has_rebase = true;
    case STMT_RESET: note_walk(census, &stmt->channel->walk); return true;
    case STMT_ASSIGN: {
        const Variable *variable = stmt->assign.place->variable;
        writer->facts[variable->id].assignments++;
        writer->facts[variable->id].is_initialised |= is_initialiser(stmt, variable);
        return true;
    }
    case STMT_BACKGROUND:
        writer->has_background = true;
        g_hash_table_insert(writer->captures, (void *)stmt->block.body, arena_list(writer->arena));
        note_thread(*census, stmt->block.body);
        return false;
    case STMT_PARALLEL:
        if (census->is_final && !needs_threads(writer, stmt)) return true;
        for (const Stmt *branch = stmt->block.body; branch; branch = branch->next)
            note_thread(*census, branch);
        return false;
    default: return true;
    }
}

// Callers come first.
static void take_census(Writer *writer, bool is_final) {
    const Program *program = writer->program;
    writer->facts =
        ARENA_NEW(writer->arena, VariableFacts, program->variable_count + REGISTER_VARIABLES);
    Census census = {writer, .rivalled = ARENA_NEW(writer->arena, bool, program->function_count),
                     .is_final = is_final};
    Visitor visitor = census_taker(&census);
    visit_statements(&visitor, program->body);
    for (int id = program->function_count; id--;) {
        census.is_rivalled = census.rivalled[id];
        visit_statements(&visitor, program->functions[id]->body);
    }
}

bool is_fixed(const Writer *writer, const Variable *variable) {
    const VariableFacts *facts = &writer->facts[variable->id];
    return is_plain_scalar(variable) && variable->type->scalar != SCALAR_U64 &&
           variable->accumulator == UNSET && facts->assignments == facts->is_initialised;
}

// Effects

typedef struct Tally {
    Writer *writer;
    Effects effects;
} Tally;

static bool reaches_outside(const Variable *variable) {
    return variable->file_level || has_runtime_address(variable) || variable->overlays ||
           variable->address_taken || variable->address != UNSET;
}

static Effects sum_of(const Variable *variable) {
    return variable->accumulator == UNSET ? 0 : FIRST_SUM << variable->accumulator;
}

static Effects store_effects(const Place *place) {
    return STORES | (reaches_outside(place->variable) ? CHANGES : 0) | sum_of(place->variable);
}

static Effects load_effects(const Writer *writer, const Variable *variable) {
    bool is_shared = reaches_outside(variable) || writer->facts[variable->id].is_captured;
    return (is_shared && !is_fixed(writer, variable) ? HEARS : 0) | sum_of(variable) |
           (variable->rebased ? FAULTS : 0);
}

static Effects channel_effects(const Writer *writer, const Channel *channel) {
    bool waits = channel->kind == CHANNEL_STREAM ? writer->has_socket_streams
                                                 : channel->kind != CHANNEL_ITERATOR;
    return (channel_is_cursor(channel) ? HEARS : 0) | (waits ? WAITS : 0);
}

static void tally_expr(const Expr *expr, void *context) {
    Tally *tally = context;
    const Writer *writer = tally->writer;
    if (expr->kind == EXPR_LOAD) tally->effects |= load_effects(writer, expr->place->variable);
    if (expr->kind == EXPR_TAKE) tally->effects |= TAKES | channel_effects(writer, expr->channel);
    if (expr->kind == EXPR_CALL)
        tally->effects |= writer->function_effects[expr->call.function->id];
    if (expr->kind != EXPR_OPERATION) return;
    Operator op = expr->operation.op;
    const Expr *divisor = expr->operation.operands[1];
    if (expr->operation.must_fit ||
        ((op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && !scalar_info[expr->type].is_float &&
         (divisor->kind != EXPR_CONSTANT || !divisor->bits)))
        tally->effects |= FAULTS;
}

static bool tally_statement(const Stmt *stmt, void *context) {
    Tally *tally = context;
    tally->effects |= statement_effects(tally->writer, stmt);
    return false;
}

static Visitor tallier(Tally *tally) { return (Visitor){tally_statement, tally_expr, NULL, tally}; }

Effects expr_effects(Writer *writer, const Expr *expr) {
    Tally tally = {writer, 0};
    Visitor visitor = tallier(&tally);
    visit_expr(&visitor, expr);
    return tally.effects;
}

Effects list_effects(Writer *writer, const Stmt *list) {
    Effects effects = 0;
    for (; list; list = list->next) effects |= statement_effects(writer, list);
    return effects;
}

static Effects part_effects(Writer *writer, const Stmt *stmt) {
    Tally tally = {writer, 0};
    Visitor visitor = tallier(&tally);
    visit_parts(&visitor, stmt);
    return tally.effects;
}

bool needs_threads(Writer *writer, const Stmt *parallel) {
    return list_effects(writer, parallel->block.body) & (WAITS | SUMS);
}

Turns turns_of(Writer *writer, const Stmt *loop) {
    if (loop->kind == STMT_LOOP && loop->loop.upper) return TURNS_NONE;
    Effects effects = part_effects(writer, loop);
    if (loop->kind != STMT_LOOP && !(effects & (STORES | CHANGES | TAKES | WAITS)))
        return TURNS_IDLE;
    bool has_rivals = writer->has_background || g_hash_table_contains(writer->rivalled, loop);
    bool goes_on = loop->kind != STMT_WHILE || loop->branch.condition->kind == EXPR_CONSTANT;
    return has_rivals && (goes_on || effects & HEARS) ? TURNS_EACH_ROUND : TURNS_NONE;
}

static Effects find_effects(Writer *writer, const Stmt *stmt) {
    Effects parts = part_effects(writer, stmt);
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_REBASE: return parts | store_effects(stmt->assign.place);
    case STMT_COPY:
        return parts | store_effects(stmt->copy.to) |
               load_effects(writer, stmt->copy.from->variable);
    case STMT_WHILE:
    case STMT_LOOP:
    case STMT_FOREVER: return parts | (turns_of(writer, stmt) ? WAITS : 0);
    case STMT_PARALLEL: return parts | (needs_threads(writer, stmt) ? WAITS : 0);
    case STMT_BACKGROUND: return (parts & SUMS) | DETACHES | CHANGES | STORES;
    case STMT_RETURN: return parts | RETURNS;
    case STMT_PUT: return parts | CHANGES | channel_effects(writer, stmt->put.channel);
    case STMT_FLIP:
    case STMT_RESET:
    case STMT_BIND: return parts | CHANGES | STORES;
    case STMT_BLOCK:
    case STMT_DECLARE:
    case STMT_EVALUATE:
    case STMT_IF:
    case STMT_PROBE: break;
    }
    return parts;
}

Effects statement_effects(Writer *writer, const Stmt *stmt) {
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->effects, stmt, NULL, &known))
        return GPOINTER_TO_UINT(known);
    Effects effects = find_effects(writer, stmt);
    g_hash_table_insert(writer->effects, (void *)stmt, GUINT_TO_POINTER(effects));
    return effects;
}

// The first census takes every branch for a thread. The effects then tell which need to be.
void survey_kernel(Writer *writer) {
    const Program *program = writer->program;
    take_census(writer, false);
    writer->function_effects = ARENA_NEW(writer->arena, Effects, program->function_count);
    for (int id = 0; id < program->function_count; id++) {
        const Function *function = program->functions[id];
        Effects own = is_assertion(function) ? 0 : list_effects(writer, function->body);
        writer->function_effects[id] = (own & ~(STORES | RETURNS)) | FAULTS;
    }
    writer->is_scheduled = list_effects(writer, program->body) & (WAITS | DETACHES);
    take_census(writer, true);
}
