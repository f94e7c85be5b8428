// What the parts of the loop-nest optimiser share, and what is known about the whole program.
#pragma once

#include "compiler/tungsten/each.h"
#include "compiler/tungsten/front/program.h"

typedef struct Interval {
    int64_t least, most;
} Interval;

#define ANY_XP ((Interval){INT16_MIN, INT16_MAX})

static inline bool interval_fits(Interval inner, Interval outer) {
    return inner.least >= outer.least && inner.most <= outer.most;
}

static inline Interval intersect(Interval a, Interval b) {
    return (Interval){MAX(a.least, b.least), MIN(a.most, b.most)};
}

typedef struct VariableFacts {
    bool is_index;
    bool is_unread; // a scalar of the program's that only its own assignments read
    int writes;     // places in the program as it was written
    Interval range; // of an xp scalar, wherever it is read
    bool is_shift;  // made by `reduce_shift`: it is set once, and its copies have its range
    // No value of a scalar passes into, out of or between the rounds of a loop this deep, counted
    // from 1 at the outermost of its function. 0 if there is no such depth.
    int private_depth;
    uint32_t most_words; // of the arrays that calls pass for a parameter
    const Expr *load;    // of the whole, once one has been made
} VariableFacts;

typedef struct FunctionFacts {
    GPtrArray *calls;  // of Expr
    bool is_pure;      // it reaches nothing but its scalar arguments and its own variables
    bool is_inlinable; // it is small, only computes, and returns from no loop
    bool is_formula;   // a pure standard function that never branches, so it is like an operator
    bool changes_memory;
    int nodes;
    int operations; // of a formula
} FunctionFacts;

// A range that a run-time value is likely to keep to.
typedef struct RangeGuess {
    const Expr *atom;
    Interval range;
} RangeGuess;

typedef struct SupposedValue {
    const Expr *atom;
    int value;
} SupposedValue;

// One way that a nest may run, for an estimate of just that.
typedef struct Scenario {
    GArray *supposed;        // about what its bounds are made of
    bool takes_cheaper_arms; // of the branches that it cannot foresee
} Scenario;

typedef struct Tuner {
    Arena *arena;
    const Program *program;
    GPtrArray *variables; // the program's, and then those made here
    GPtrArray *facts;     // by variable id
    FunctionFacts *functions;
    GHashTable *aliases; // pairs of variables, and whether they may be one
    bool spells_out;
    bool has_threads;
    bool bases_stay_in_memory; // `.base` is only ever given the whole of another array
    int spare_words;           // that one nest may take, in code and scratch arrays
    GArray *cramped;           // of Span: the nests that are tuned less for want of those
    GArray *nests;             // of TunedNest
    GHashTable *withdrawn;     // by where their text starts: the nests that are not to be rewritten

    // For the nest at hand
    Arena *scratch;
    Span span;                // of what is made up
    bool apart;               // a run-time test has shown that no two of its arrays overlap
    int fuel;                 // how many more nodes the search may look at
    GArray *guesses;          // of RangeGuess
    const Scenario *scenario; // NULL for what is typical
    bool lacks_memory;        // for a form that would be better
} Tuner;

static inline VariableFacts *facts_of(const Tuner *tuner, const Variable *variable) {
    return tuner->facts->pdata[variable->id];
}

// survey.c
void survey_variables(Tuner *tuner);

// purity.c
void classify_function(Tuner *tuner, const Function *function); // after those that it calls
bool calls_writer(const Expr *expr, void *tuner);               // a function that `changes_memory`
bool calls_formula(const Tuner *tuner, const Expr *expr);
bool only_computes(Tuner *tuner, const Stmt *stmt, int most_nodes);

// aliases.c
bool may_alias(Tuner *tuner, const Variable *first, const Variable *second);
bool may_be_register(Tuner *tuner, const Variable *variable);
// Whether the two lie a known distance apart, and how far the second starts past the first.
bool known_distance(const Variable *first, const Variable *second, int *words);
// Whether running the statement may change the value of the expression.
bool changes(Tuner *tuner, const Stmt *stmt, const Expr *expr);
bool moves_in(Tuner *tuner, const Stmt *stmt, const Place *place); // the same of its subscripts
// Whether the statement assigns what may be the variable, or gives it a new life.
bool writes_to(Tuner *tuner, const Stmt *stmt, const Variable *variable);
