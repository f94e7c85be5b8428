// Puts sums and scopes to the solver. What finds no room is left out, which only allows more.
#pragma once

#include "compiler/tungsten/loops/analysis/scope.h"

// A query about integers, whose unknowns are atoms. A *side* is one of two rounds of a loop,
// each with its own values of what changes in it; side 0 is for what the two share.
typedef struct Query {
    Tuner *tuner;
    const Stmt *loop; // NULL if there are no sides
    const Expr *atoms[MAX_UNKNOWNS];
    int sides[MAX_UNKNOWNS];
    Interval ranges[MAX_UNKNOWNS];
    bool overflowed;
    System system;
} Query;

// Its first constraint is an equation, which is 0 = 0 until it is added to.
void begin_query(Query *query, Tuner *tuner, const Stmt *loop);
Constraint *add_constraint(Query *query, int64_t constant);
void add_unknown(Query *query, Constraint *to, int64_t times, Interval range);
void add_multiple(Query *query, Constraint *to, const Scope *scope, int side, Multiple term);
void add_sum(Query *query, Constraint *to, const Scope *scope, int side, const Linear *sum,
             int64_t times);
// Adds how the atoms relate, as far as `scope` says more than `end` does.
void add_relations(Query *query, const Scope *scope, const Scope *end, int side);
bool may_hold(Query *query);
