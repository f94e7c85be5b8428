#include "compiler/tungsten/front/visit.h"

static void visit_place(const Visitor *visitor, const Place *place) {
    if (!place) return;
    if (visitor->place) visitor->place(place, visitor->context);
    for (int i = 0; i < place->subscript_count; i++)
        visit_expr(visitor, place->subscripts[i].index);
}

void visit_expr(const Visitor *visitor, const Expr *expr) {
    if (!expr) return;
    if (visitor->expr) visitor->expr(expr, visitor->context);
    switch (expr->kind) {
    case EXPR_LOAD:
    case EXPR_ADDRESS: visit_place(visitor, expr->place); break;
    case EXPR_OPERATION:
        for (int i = 0; i < operator_arity(expr->operation.op); i++)
            visit_expr(visitor, expr->operation.operands[i]);
        break;
    case EXPR_CALL:
        for (int i = 0; i < expr->call.function->parameter_count; i++) {
            visit_place(visitor, expr->call.arguments[i].place);
            visit_expr(visitor, expr->call.arguments[i].value);
        }
        break;
    case EXPR_SEQUENCE:
        visit_statements(visitor, expr->sequence.statements);
        visit_expr(visitor, expr->sequence.value);
        break;
    default: break;
    }
}

void visit_parts(const Visitor *visitor, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_REBASE:
        visit_place(visitor, stmt->assign.place);
        visit_expr(visitor, stmt->assign.value);
        break;
    case STMT_COPY:
        visit_place(visitor, stmt->copy.to);
        visit_place(visitor, stmt->copy.from);
        break;
    case STMT_EVALUATE:
    case STMT_RETURN: visit_expr(visitor, stmt->value); break;
    case STMT_IF:
    case STMT_WHILE:
        visit_expr(visitor, stmt->branch.condition);
        visit_statements(visitor, stmt->branch.body);
        visit_statements(visitor, stmt->branch.otherwise);
        break;
    case STMT_LOOP:
        visit_expr(visitor, stmt->loop.lower);
        visit_expr(visitor, stmt->loop.upper);
        visit_statements(visitor, stmt->loop.body);
        break;
    case STMT_BLOCK:
    case STMT_FOREVER:
    case STMT_PARALLEL:
    case STMT_BACKGROUND: visit_statements(visitor, stmt->block.body); break;
    case STMT_PUT:
    case STMT_BIND: visit_expr(visitor, stmt->put.value); break;
    case STMT_PROBE: visit_expr(visitor, stmt->probe.value); break;
    case STMT_DECLARE:
    case STMT_FLIP:
    case STMT_RESET: break;
    }
}

void visit_statements(const Visitor *visitor, const Stmt *list) {
    for (const Stmt *stmt = list; stmt; stmt = stmt->next)
        if (!visitor->statement || visitor->statement(stmt, visitor->context))
            visit_parts(visitor, stmt);
}
