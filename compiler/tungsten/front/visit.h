// Goes through a part of the checked program in the order of evaluation, each node before its
// parts. It does not enter the functions that are called, nor the walks of iterators.
#pragma once

#include "compiler/tungsten/front/program.h"

// Any of the functions may be NULL.
typedef struct Visitor {
    bool (*statement)(const Stmt *stmt, void *context); // false leaves out its parts
    void (*expr)(const Expr *expr, void *context);
    void (*place)(const Place *place, void *context);
    void *context;
} Visitor;

void visit_statements(const Visitor *visitor, const Stmt *list);
// For a `statement` function that has something to do afterwards, and so gives false.
void visit_parts(const Visitor *visitor, const Stmt *stmt);
void visit_expr(const Visitor *visitor, const Expr *expr); // which may be NULL
