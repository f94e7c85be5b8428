// Which loops are nests, and which calls a nest may hold.
#include "compiler/tungsten/loops/analysis/counters.h"

enum { MOST_INLINED_NODES = 200, MOST_LOOPS = 8 /* one inside another */ };

typedef struct Purity {
    Tuner *tuner;
    const Function *function; // whose body this is, if any
    int nodes;                // that may still be met
    int operations;           // that have been met
    int loops;                // around the statement
    bool reaches_out, writes_out;
    bool is_unfit; // for a nest: it does more than compute, or cannot be taken apart
    bool branches; // or compares, or loops
    bool acts;     // on more than memory
} Purity;

static void examine_list(Purity *purity, const Stmt *list);

static bool is_foreign(const Purity *purity, const Variable *variable) {
    return variable->owner != purity->function || has_runtime_address(variable) ||
           variable_root(variable)->owner != purity->function ||
           variable_root(variable)->address != UNSET;
}

bool calls_writer(const Expr *expr, void *tuner) {
    return expr->kind == EXPR_CALL &&
           ((Tuner *)tuner)->functions[expr->call.function->id].changes_memory;
}

static bool is_sum_or_impure_call(const Expr *expr, void *context) {
    const Tuner *tuner = context;
    return expr->kind == EXPR_SEQUENCE ||
           (expr->kind == EXPR_CALL && !tuner->functions[expr->call.function->id].is_pure);
}

static void examine_call(Purity *purity, const Expr *call, bool is_statement) {
    const Function *function = call->call.function;
    const FunctionFacts *callee = &purity->tuner->functions[function->id];
    purity->acts |= !callee->is_pure && !callee->is_inlinable;
    purity->reaches_out |= !callee->is_pure;
    purity->branches |= !callee->is_formula;
    if (callee->is_formula) purity->operations += callee->operations;
    purity->writes_out |= callee->changes_memory;
    purity->is_unfit |= is_statement && !callee->is_inlinable;
    if (callee->is_inlinable) purity->nodes -= callee->nodes;
    for (int i = 0; i < function->parameter_count; i++) {
        const Place *place = call->call.arguments[i].place;
        purity->acts |= place && !has_runtime_address(place->variable) &&
                        may_be_register(purity->tuner, place->variable);
    }
}

static bool examine_expr(const Expr *expr, void *context) {
    Purity *purity = context;
    if (--purity->nodes < 0 && !purity->function) return true;
    purity->acts |= expr->kind == EXPR_TAKE || expr->kind == EXPR_DESCRIPTOR;
    purity->is_unfit |= expr->type == SCALAR_U64 || expr->type == SCALAR_WV;
    purity->branches |= expr->type == SCALAR_U1;
    purity->operations += expr->kind == EXPR_OPERATION && !is_operation(expr, OPERATOR_BITCAST);
    if (expr->kind == EXPR_SEQUENCE) {
        EACH_STATEMENT (stmt, expr->sequence.statements)
            purity->is_unfit |= any_expr(stmt, calls_writer, purity->tuner);
        examine_list(purity, expr->sequence.statements);
    }
    if (expr->kind == EXPR_CALL) examine_call(purity, expr, false);
    if (is_operation(expr, OPERATOR_SELECT) && expr->has_effects)
        purity->is_unfit |= any_subexpression(expr, is_sum_or_impure_call, purity->tuner);
    if (expr->kind != EXPR_LOAD && expr->kind != EXPR_ADDRESS) return false;
    const Variable *variable = expr->place->variable;
    purity->reaches_out |= is_foreign(purity, variable) || expr->kind == EXPR_ADDRESS;
    purity->is_unfit |= expr->kind == EXPR_ADDRESS;
    purity->acts |= variable->accumulator != UNSET ||
                    (!has_runtime_address(variable) && may_be_register(purity->tuner, variable));
    return false;
}

static bool examine_operand(const Expr *expr, void *purity) {
    return any_subexpression(expr, examine_expr, purity);
}

static void examine_statement(Purity *purity, const Stmt *stmt) {
    if (--purity->nodes < 0 && !purity->function) return;
    if (is_math_shortcut(stmt)) return;
    Parts parts;
    find_parts(stmt, &parts);
    if (stmt->kind == STMT_EVALUATE && stmt->value->kind == EXPR_CALL) {
        examine_call(purity, stmt->value, true);
        any_operand(stmt->value, examine_operand, purity);
        return;
    }
    any_own_expr(stmt, examine_expr, purity);
    if (parts.destination.kind == EXPR_LOAD)
        purity->writes_out |= is_foreign(purity, parts.destination.place->variable);
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_BLOCK:
    case STMT_IF: break;
    case STMT_DECLARE:
        purity->is_unfit |= stmt->variable->address_taken || stmt->variable->rebased ||
                            stmt->variable->address != UNSET || stmt->variable->initial_words;
        break;
    case STMT_LOOP:
        purity->acts |= !stmt->loop.upper;
        purity->is_unfit |= !stmt->loop.body; // a delay
        purity->is_unfit |= purity->loops == MOST_LOOPS;
        break;
    case STMT_RETURN: purity->is_unfit |= !purity->function || purity->loops; break;
    case STMT_COPY: purity->is_unfit = true; break;
    case STMT_WHILE:
        purity->is_unfit |= purity->function || purity->loops == MOST_LOOPS ||
                            !is_counted_while(purity->tuner, stmt);
        break;
    default: purity->acts = true;
    }
    purity->branches |= stmt->kind == STMT_IF || is_loop(stmt);
    purity->loops += is_loop(stmt);
    for (int i = 0; i < 2; i++) examine_list(purity, parts.lists[i]);
    purity->loops -= is_loop(stmt);
}

static void examine_list(Purity *purity, const Stmt *list) {
    for (; list && !purity->acts && (purity->function || !purity->is_unfit); list = list->next)
        examine_statement(purity, list);
}

bool only_computes(Tuner *tuner, const Stmt *stmt, int most_nodes) {
    Purity purity = {tuner, .nodes = most_nodes};
    examine_statement(&purity, stmt);
    return purity.nodes >= 0 && !purity.acts && !purity.is_unfit;
}

void classify_function(Tuner *tuner, const Function *function) {
    Purity purity = {tuner, function, .nodes = MOST_INLINED_NODES};
    examine_list(&purity, function->body);
    for (int i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = function->parameters[i];
        purity.reaches_out |= parameter->by_reference;
        purity.is_unfit |= parameter->address_taken && !parameter->by_reference;
    }
    FunctionFacts *facts = &tuner->functions[function->id];
    facts->is_pure = !purity.acts && !purity.reaches_out;
    facts->is_formula = facts->is_pure && !purity.branches && function->is_inline &&
                        function->has_result && function->span.source->is_standard;
    facts->is_inlinable =
        !facts->is_formula && !purity.acts && !purity.is_unfit && purity.nodes >= 0;
    facts->operations = purity.operations;
    facts->changes_memory = purity.writes_out;
    facts->nodes = MOST_INLINED_NODES - purity.nodes;
}

bool calls_formula(const Tuner *tuner, const Expr *expr) {
    return expr->kind == EXPR_CALL && tuner->functions[expr->call.function->id].is_formula;
}
