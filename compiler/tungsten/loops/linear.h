// 16-bit expressions as sums of multiples, and what is known of them at a point of a nest.
//
// An atom is any expression that is not itself such a sum, read as an xp. A sum always equals its
// expression modulo 2^16. It is *exact* where it is known not to wrap, and only then do its
// comparisons say anything.
#pragma once

#include "compiler/tungsten/loops/solver.h"
#include "compiler/tungsten/loops/tree.h"

enum { MAX_ATOMS = 8 };

typedef struct Multiple {
    const Expr *atom;
    int64_t times;
} Multiple;

typedef struct Linear {
    int64_t constant;
    int count;
    bool lost; // it has too many atoms, and stands for any value
    Multiple terms[MAX_ATOMS];
} Linear;

#define EACH_TERM(term, sum)                                                                       \
    for (const Multiple *term = (sum)->terms; term < (sum)->terms + (sum)->count; term++)

Linear linear_of(const Expr *expr);
Linear address_of(const Place *place); // in words from the start of its variable
void linear_add(Linear *sum, const Linear *other, int64_t times);
Linear linear_difference(const Expr *first, const Expr *second);
static inline bool linear_is_constant(const Linear *sum) { return !sum->count && !sum->lost; }
// Takes the multiple of a scalar out of the sum, and gives its coefficient.
int64_t take_term(Linear *sum, const Variable *variable);
const Expr *expr_of(Tuner *tuner, const Linear *sum); // an xp; the sum must not be lost
const Expr *plus(Tuner *tuner, const Expr *expr, int64_t constant);
const Expr *minus(Tuner *tuner, const Expr *first, const Expr *second);

// scope.c

// One thing that holds throughout a piece of a nest, and then all else that does. NULL is nothing.
typedef struct Scope {
    const struct Scope *outer;
    enum {
        KNOWN_RANGE, // of `atom`
        KNOWN_INDEX, // the same of a loop's index
        KNOWN_SIGN,  // `sum`, of several atoms, is at least 0
    } kind;
    bool relates; // this or an outer one is a KNOWN_SIGN
    const Expr *atom;
    Interval range;
    double typical, spread; // of an index: its middle value, and how far its values lie apart
    const Linear *sum;
} Scope;

// In the body of a loop, where the index is typically `fraction` of the way through its range.
const Scope *scope_in_round(Tuner *tuner, const Scope *scope, const Stmt *loop, double fraction);
static inline const Scope *scope_in_loop(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    return scope_in_round(tuner, scope, loop, 0.5);
}
const Scope *scope_in_arm(Tuner *tuner, const Scope *scope, const Stmt *branch, bool holds);

// Tests the statement and all that are inside it, each with its scope.
typedef bool ScopedTest(const Scope *scope, const Stmt *stmt, void *context);
bool any_in_scope(Tuner *tuner, const Scope *scope, const Stmt *stmt, ScopedTest *test,
                  void *context);

Interval atom_range(Tuner *tuner, const Scope *scope, const Expr *atom);
Interval sum_range(Tuner *tuner, const Scope *scope, const Linear *sum);
Interval expr_range(Tuner *tuner, const Scope *scope, const Expr *expr);
bool is_exact(Tuner *tuner, const Scope *scope, const Linear *sum);
// For an xp `first - second`: false if either may wrap.
bool exact_difference(Tuner *tuner, const Scope *scope, const Expr *first, const Expr *second,
                      Linear *difference);

// Whether `sign * sum` is sure to be at least `least`.
bool proves(Tuner *tuner, const Scope *scope, int sign, const Linear *sum, int64_t least);
// Whether `first + margin <= second` is sure.
bool proves_order(Tuner *tuner, const Scope *scope, const Expr *first, const Expr *second,
                  int margin);
// Whether it may be evaluated where the program would not have.
bool is_safe(Tuner *tuner, const Scope *scope, const Expr *expr);

int most_rounds(Tuner *tuner, const Scope *scope, const Stmt *loop);
int constant_rounds(const Stmt *loop); // or UNSET

// An xp `/` or `%`, however it is spelled, of sums that are exact as far as that matters.
typedef struct Division {
    Linear dividend, divisor;
    bool is_remainder;
} Division;
bool as_division(Tuner *tuner, const Scope *scope, const Expr *expr, Division *division);
// All that it can give if the divisor is constant, and otherwise those of a wrapped subscript.
Interval likely_quotients(Tuner *tuner, const Scope *scope, const Division *division);

// typical.c

// Of a value about which nothing is known, `high` says whether it is more of an end or a start.
double typical_atom(Tuner *tuner, const Scope *scope, const Expr *atom, bool high);
double typical_value(Tuner *tuner, const Scope *scope, const Expr *expr, bool high);
double typical_rounds(Tuner *tuner, const Scope *scope, const Stmt *loop);
Interval likely_range(Tuner *tuner, const Scope *scope, const Expr *atom);
Supposition *find_supposition(const Outlook *outlook, const Expr *atom); // NULL if there is none

#define UNKNOWN_CHANCE (-1.0)
double chance_of(Tuner *tuner, const Scope *scope, const Expr *condition); // that it holds

// questions.c

// A question about integers, whose unknowns are atoms. A *side* is one of two rounds of a loop,
// each with its own values of what changes in it; side 0 is for what the two share.
typedef struct Question {
    Tuner *tuner;
    const Stmt *loop; // NULL if there are no sides
    const Expr *atoms[MAX_UNKNOWNS];
    int sides[MAX_UNKNOWNS];
    Interval ranges[MAX_UNKNOWNS];
    bool overflowed;
    System system;
} Question;

// Its first constraint is an equation, which is 0 = 0 until it is added to.
void begin_question(Question *question, Tuner *tuner, const Stmt *loop);
Constraint *add_constraint(Question *question, int64_t constant);
void add_unknown(Question *question, Constraint *to, int64_t times, Interval range);
void add_multiple(Question *question, Constraint *to, const Scope *scope, int side, Multiple term);
void add_sum(Question *question, Constraint *to, const Scope *scope, int side, const Linear *sum,
             int64_t times);
// Adds how the atoms relate, as far as `scope` says more than `end` does.
void add_relations(Question *question, const Scope *scope, const Scope *end, int side);
bool may_hold(Question *question);
