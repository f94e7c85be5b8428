// What the manual says of a loop by its shape alone. The compiler has its own answers to these
// questions, which are the ones on trial.
#include "tests/oracle/evaluator.h"

typedef bool StatementTest(const Stmt *statement);

// Whether a statement of the list passes the test, or one nested in them does.
static bool holds(const Stmt *list, StatementTest *test) {
    for (; list; list = list->next) {
        if (test(list)) return true;
        switch (list->kind) {
        case STMT_BLOCK:
        case STMT_FOREVER:
        case STMT_PARALLEL:
        case STMT_BACKGROUND:
            if (holds(list->block.body, test)) return true;
            break;
        case STMT_IF:
        case STMT_WHILE:
            if (holds(list->branch.body, test) || holds(list->branch.otherwise, test)) return true;
            break;
        case STMT_LOOP:
            if (holds(list->loop.body, test)) return true;
            break;
        default: break;
        }
    }
    return false;
}

static bool returns(const Stmt *statement) { return statement->kind == STMT_RETURN; }

bool shape_is_endless(const Stmt *loop) {
    if (loop->kind == STMT_FOREVER) return !holds(loop->block.body, returns);
    return loop->kind == STMT_LOOP && !loop->loop.upper && !holds(loop->loop.body, returns);
}

static bool transfers(const Stmt *statement);
static bool receives(const Expr *expr);

static bool place_receives(const Place *place) {
    for (int i = 0; place && i < place->subscript_count; i++)
        if (receives(place->subscripts[i].index)) return true;
    return false;
}

static bool receives(const Expr *expr) {
    if (!expr) return false;
    switch (expr->kind) {
    case EXPR_TAKE: return channel_may_wait(expr->channel);
    case EXPR_LOAD: return place_receives(expr->place);
    case EXPR_SEQUENCE: return holds(expr->sequence.statements, transfers);
    case EXPR_OPERATION:
        for (int i = 0; i < operator_arity(expr->operation.op); i++)
            if (receives(expr->operation.operands[i])) return true;
        return false;
    case EXPR_CALL:
        for (int i = 0; i < expr->call.function->parameter_count; i++)
            if (receives(expr->call.arguments[i].value) ||
                place_receives(expr->call.arguments[i].place))
                return true;
        return holds(expr->call.function->body, transfers);
    default: return false;
    }
}

static bool transfers(const Stmt *statement) {
    switch (statement->kind) {
    case STMT_PUT:
        return channel_may_wait(statement->put.channel) || receives(statement->put.value);
    case STMT_ASSIGN:
        return place_receives(statement->assign.place) || receives(statement->assign.value);
    case STMT_EVALUATE:
    case STMT_RETURN: return receives(statement->value);
    case STMT_IF:
    case STMT_WHILE: return receives(statement->branch.condition);
    default: return false;
    }
}

bool shape_is_background(const Stmt *loop) {
    if (loop->kind != STMT_LOOP || !shape_is_endless(loop)) return false;
    const Stmt *body = loop->loop.body;
    while (body && !body->next && body->kind == STMT_LOOP) body = body->loop.body;
    return body && !body->next && holds(body, transfers);
}

// `while (c) {}`, or `forever { if (c) return; }`
const Expr *shape_polls(const Stmt *loop) {
    const Stmt *test = loop->kind == STMT_FOREVER ? loop->block.body : loop;
    bool only_tests = loop->kind == STMT_WHILE ? !loop->branch.body
                                               : test && test->kind == STMT_IF && !test->next &&
                                                     !test->branch.otherwise && test->branch.body &&
                                                     returns(test->branch.body);
    return only_tests && !test->branch.condition->has_effects ? test->branch.condition : NULL;
}
