// Which loops are nests, and which calls a nest may hold.
#include "compiler/tungsten/loops/rewrites.h"

enum { MOST_INLINED_NODES = 200, MOST_LOOPS = 8 /* one inside another */ };

typedef struct Purity {
    Tuner *tuner;
    const Function *function; // whose body this is, if any
    int nodes;                // that may still be met
    int operations;           // that have been met
    int loops;                // around the statement
    bool reaches_out, writes_out;
    bool too_rich; // for a nest: it does more than compute, or cannot be taken apart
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

static bool is_sum_or_open_call(const Expr *expr, void *context) {
    const Tuner *tuner = context;
    return expr->kind == EXPR_SEQUENCE ||
           (expr->kind == EXPR_CALL && !tuner->functions[expr->call.function->id].closed);
}

static void examine_call(Purity *purity, const Expr *call, bool is_statement) {
    const Function *function = call->call.function;
    const FunctionUsage *callee = &purity->tuner->functions[function->id];
    purity->acts |= !callee->closed && !callee->inlinable;
    purity->reaches_out |= !callee->closed;
    purity->branches |= !callee->is_formula;
    if (callee->is_formula) purity->operations += callee->operations;
    purity->writes_out |= callee->changes_memory;
    purity->too_rich |= is_statement && !callee->inlinable;
    if (callee->inlinable) purity->nodes -= callee->nodes;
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
    purity->too_rich |= expr->type == SCALAR_U64 || expr->type == SCALAR_WV;
    purity->branches |= expr->type == SCALAR_U1;
    purity->operations += expr->kind == EXPR_OPERATION && !is_operation(expr, OPERATOR_BITCAST);
    if (expr->kind == EXPR_SEQUENCE) {
        EACH_STATEMENT (stmt, expr->sequence.statements)
            purity->too_rich |= any_expr(stmt, calls_writer, purity->tuner);
        examine_list(purity, expr->sequence.statements);
    }
    if (expr->kind == EXPR_CALL) examine_call(purity, expr, false);
    if (is_operation(expr, OPERATOR_SELECT) && expr->has_effects)
        purity->too_rich |= any_subexpression(expr, is_sum_or_open_call, purity->tuner);
    if (expr->kind != EXPR_LOAD && expr->kind != EXPR_ADDRESS) return false;
    const Variable *variable = expr->place->variable;
    purity->reaches_out |= is_foreign(purity, variable) || expr->kind == EXPR_ADDRESS;
    purity->too_rich |= expr->kind == EXPR_ADDRESS;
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
        purity->too_rich |= stmt->variable->address_taken || stmt->variable->rebased ||
                            stmt->variable->address != UNSET || stmt->variable->initial_words;
        break;
    case STMT_LOOP:
        purity->acts |= !stmt->loop.upper;
        purity->too_rich |= !stmt->loop.body; // a delay
        purity->too_rich |= purity->loops == MOST_LOOPS;
        break;
    case STMT_RETURN: purity->too_rich |= !purity->function || purity->loops; break;
    case STMT_COPY: purity->too_rich = true; break;
    case STMT_WHILE:
        purity->too_rich |= purity->function || purity->loops == MOST_LOOPS ||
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
    for (; list && !purity->acts && (purity->function || !purity->too_rich); list = list->next)
        examine_statement(purity, list);
}

bool only_computes(Tuner *tuner, const Stmt *stmt, int most_nodes) {
    Purity purity = {tuner, .nodes = most_nodes};
    examine_statement(&purity, stmt);
    return purity.nodes >= 0 && !purity.acts && !purity.too_rich;
}

void classify_function(Tuner *tuner, const Function *function) {
    Purity purity = {tuner, function, .nodes = MOST_INLINED_NODES};
    examine_list(&purity, function->body);
    for (int i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = function->parameters[i];
        purity.reaches_out |= parameter->by_reference;
        purity.too_rich |= parameter->address_taken && !parameter->by_reference;
    }
    FunctionUsage *usage = &tuner->functions[function->id];
    usage->closed = !purity.acts && !purity.reaches_out;
    usage->is_formula = usage->closed && !purity.branches && function->is_inline &&
                        function->has_result && function->span.source->is_standard;
    usage->inlinable = !usage->is_formula && !purity.acts && !purity.too_rich && purity.nodes >= 0;
    usage->operations = purity.operations;
    usage->changes_memory = purity.writes_out;
    usage->nodes = MOST_INLINED_NODES - purity.nodes;
}

bool calls_formula(const Tuner *tuner, const Expr *expr) {
    return expr->kind == EXPR_CALL && tuner->functions[expr->call.function->id].is_formula;
}
