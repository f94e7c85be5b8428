// What values are likely to be at run time. Only estimates rest on this, and never a result.
#pragma once

#include "compiler/tungsten/loops/analysis/scope.h"

// Of a value about which nothing is known, `high` says whether it is more of an end or a start.
double typical_atom(Tuner *tuner, const Scope *scope, const Expr *atom, bool high);
double typical_value(Tuner *tuner, const Scope *scope, const Expr *expr, bool high);
double typical_rounds(Tuner *tuner, const Scope *scope, const Stmt *loop);
Interval likely_range(Tuner *tuner, const Scope *scope, const Expr *atom);
SupposedValue *find_supposed(const Scenario *scenario, const Expr *atom); // NULL if there is none

#define UNKNOWN_CHANCE (-1.0)
double chance_of(Tuner *tuner, const Scope *scope, const Expr *condition); // that it holds
