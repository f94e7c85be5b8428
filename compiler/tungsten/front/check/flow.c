// Whether control comes out of a statement, and so whether the next one can ever run.
#include "compiler/tungsten/front/check/checker.h"

#include "compiler/tungsten/front/visit.h"

static Flow list_flow(Checker *checker, const Stmt *list, bool *returns);

// That of the calls which are sure to be made.
static Flow value_flow(const Expr *value) {
    if (!value || !value->has_effects) return FLOW_FALLS_THROUGH;
    bool calls = value->kind == EXPR_CALL, operates = value->kind == EXPR_OPERATION;
    int count = calls                                    ? value->call.function->parameter_count
                : !operates                              ? 0
                : value->operation.op == OPERATOR_SELECT ? 1
                                                         : operator_arity(value->operation.op);
    Flow flow = calls ? instance_of(value->call.function)->flow : FLOW_FALLS_THROUGH;
    for (int i = 0; i < count; i++) {
        Flow own =
            value_flow(calls ? value->call.arguments[i].value : value->operation.operands[i]);
        flow = MAX(flow, own);
    }
    return flow;
}

static Flow loop_flow(Checker *checker, const Stmt *body, bool is_endless, bool *returns) {
    list_flow(checker, body, returns);
    return is_endless ? FLOW_STOPS : FLOW_FALLS_THROUGH;
}

// A `return` after a loop that returns is a fair precaution, whatever the loop's bounds are now.
static Flow counted_flow(Checker *checker, const Stmt *loop, bool *returns) {
    const Expr *lower = loop->loop.lower, *upper = loop->loop.upper;
    if (!lower || !upper) return loop_flow(checker, loop->loop.body, lower, returns);
    if (range_is_empty(lower, upper)) return FLOW_FALLS_THROUGH;
    bool leaves = false, runs = lower->kind == EXPR_CONSTANT && upper->kind == EXPR_CONSTANT;
    Flow flow = list_flow(checker, loop->loop.body, &leaves);
    *returns |= leaves;
    return runs && !leaves ? flow : FLOW_FALLS_THROUGH;
}

static Flow parallel_flow(Checker *checker, const Stmt *branches, bool *returns);

// `*returns` is set if the statement holds a `return`.
static Flow statement_flow(Checker *checker, const Stmt *stmt, bool *returns) {
    switch (stmt->kind) {
    case STMT_BLOCK: {
        Flow flow = list_flow(checker, stmt->block.body, returns);
        return stmt->block.is_chosen ? MIN(flow, FLOW_STOPS_FOR_THESE_PARAMS) : flow;
    }
    case STMT_IF: {
        Flow taken = list_flow(checker, stmt->branch.body, returns);
        Flow other = list_flow(checker, stmt->branch.otherwise, returns);
        return MIN(taken, other);
    }
    case STMT_WHILE: {
        const Expr *condition = stmt->branch.condition;
        bool always = condition && condition->kind == EXPR_CONSTANT;
        return loop_flow(checker, stmt->branch.body, always, returns);
    }
    case STMT_LOOP: return counted_flow(checker, stmt, returns);
    case STMT_FOREVER: return loop_flow(checker, stmt->block.body, true, returns);
    case STMT_BACKGROUND: return loop_flow(checker, stmt->block.body, false, returns);
    case STMT_PARALLEL: return parallel_flow(checker, stmt->block.body, returns);
    case STMT_RETURN: *returns = true; return FLOW_STOPS;
    case STMT_ASSIGN: return value_flow(stmt->assign.value);
    case STMT_PUT: return value_flow(stmt->put.value);
    case STMT_EVALUATE: return value_flow(stmt->value);
    default: return FLOW_FALLS_THROUGH;
    }
}

static Flow parallel_flow(Checker *checker, const Stmt *branches, bool *returns) {
    Flow flow = FLOW_FALLS_THROUGH;
    for (const Stmt *branch = branches; branch; branch = branch->next) {
        Flow own = statement_flow(checker, branch, returns);
        flow = MAX(flow, own);
    }
    return flow;
}

static bool does_nothing(const Stmt *stmt) {
    return stmt->kind == STMT_DECLARE || stmt->kind == STMT_PROBE ||
           (stmt->kind == STMT_BLOCK && !stmt->block.body);
}

static void warn_of_unreachable(Checker *checker, const Stmt *last) {
    const Stmt *next = checker->diagnostics->errors ? NULL : last->next;
    while (next && does_nothing(next)) next = next->next;
    // A function is checked once for each shape of its arguments.
    if (!next ||
        !g_hash_table_add(checker->unreachable, next->span.source->text + next->span.start))
        return;
    diag_warning(checker->diagnostics, next->span, "this statement can never run");
    diag_note(checker->diagnostics, last->span, "control never gets past this");
    if (last->kind == STMT_LOOP || last->kind == STMT_FOREVER)
        diag_hint(checker->diagnostics, "to run both, make them branches of a 'parallel'");
}

static Flow list_flow(Checker *checker, const Stmt *list, bool *returns) {
    for (const Stmt *stmt = list; stmt; stmt = stmt->next) {
        Flow flow = statement_flow(checker, stmt, returns);
        if (flow == FLOW_STOPS) warn_of_unreachable(checker, stmt);
        if (flow != FLOW_FALLS_THROUGH) return flow;
    }
    return FLOW_FALLS_THROUGH;
}

bool check_flow(Checker *checker, const Stmt *body) {
    bool returns = false;
    Flow flow = list_flow(checker, body, &returns);
    checker->context.instance->flow = returns ? FLOW_FALLS_THROUGH : flow;
    return flow == FLOW_FALLS_THROUGH;
}

// Transfers

static bool note_send(const Stmt *stmt, void *found) {
    *(bool *)found |=
        stmt->kind == STMT_PUT && stmt->put.channel && channel_may_wait(stmt->put.channel);
    return stmt->kind != STMT_BACKGROUND;
}

static void note_receive(const Expr *expr, void *found) {
    *(bool *)found |= (expr->kind == EXPR_TAKE && channel_may_wait(expr->channel)) ||
                      (expr->kind == EXPR_CALL && instance_of(expr->call.function)->transfers);
}

bool makes_transfer(const Stmt *list) {
    bool found = false;
    visit_statements(&(Visitor){note_send, note_receive, .context = &found}, list);
    return found;
}
