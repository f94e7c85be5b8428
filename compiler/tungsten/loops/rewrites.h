// The rewrites. Each keeps every bit, and none asks whether it pays: search.c does that.
#pragma once

#include "compiler/tungsten/loops/dependence.h"

// Gives a list that does what the loop does, or NULL if it does not apply. The loop leaves what
// its bounds read alone.
typedef const Stmt *Rewrite(Tuner *tuner, const Scope *scope, const Stmt *loop);

// prepare.c

// The statement with only declarations, assignments, branches and counted loops in it, and no calls
// but of closed functions. It lies in `depth` loops of its function. NULL if that grows too large.
const Stmt *prepare_nest(Tuner *tuner, const Stmt *stmt, int depth);
// A copy whose outermost declarations are of new variables, so that it can join another list.
const Stmt *with_fresh_locals(Tuner *tuner, const Stmt *list);

// locals.c: whether the list writes all of a local array before it reads any that it has not
bool is_filled_first(const Variable *array, const Stmt *list);

// counters.c

// A `while` whose last statement steps its condition toward a fixed bound.
bool is_counted_while(Tuner *tuner, const Stmt *stmt);
void add_counted_while(Tuner *tuner, List *to, const Stmt *stmt, const Stmt *body);
Rewrite close_induction; // a scalar that steps evenly becomes a function of the index

// simplify.c

enum { MAX_KNOWN = 24 };

// What scalars hold at a point of a list.
typedef struct Values {
    int count;
    struct {
        const Variable *variable;
        const Expr *value;
    } known[MAX_KNOWN];
} Values;

// Keeps track of constants from one statement of any kind to the next.
void follow_constants(Tuner *tuner, Values *values, const Stmt *stmt);
// Puts integer scalars' values in their place, decides what the scope can, and drops what is dead.
const Stmt *simplify_list(Tuner *tuner, const Scope *scope, const Values *values, const Stmt *list);

// fold.c: an expression whose operands are simplified already
const Expr *fold(Tuner *tuner, const Scope *scope, const Expr *expr);
// `min` or `max`, if either is the choice to the bit; else NULL.
const Expr *choice_as_extreme(Tuner *tuner, const Expr *condition, const Expr *yes, const Expr *no);

// ranges.c

Rewrite unswitch;     // a condition that does not change is tested before the loop
Rewrite split_range;  // at a point where a condition, `min`, `max`, `/` or `%` changes
Rewrite reduce_shift; // takes whole periods off what a `%` adds to the index, so that it wraps once
Rewrite hoist_shift;  // out of a loop further out
Rewrite split_by_period;  // into periods of a `/` or `%`
Rewrite split_at_meeting; // around the one round in which a store reaches what another access does
Rewrite unroll;
Rewrite unroll_inside; // the short loops that gather a total, so that its first value is not stored
// Whether constants in place of the index would settle more than addresses.
bool is_worth_unrolling(Tuner *tuner, const Scope *scope, const Stmt *loop);
Rewrite skew; // so that the loop inside can be exchanged with it
// A loop over strips of `length` rounds, and then a loop over the rest. NULL if it cannot be.
const Stmt *strip_mine(Tuner *tuner, const Scope *scope, const Stmt *loop, int length);
// The list, to be run only if the loop has a round.
const Stmt *if_it_runs(Tuner *tuner, const Scope *scope, const Stmt *loop, const Stmt *list);
const Stmt *if_band_runs(Tuner *tuner, const Scope *scope, const Band *band, const Stmt *list);

// order.c

Rewrite interchange;     // with the loop that is its whole body
Rewrite embed_tail;      // what follows an inner loop that grows becomes its last round
Rewrite patch_exception; // all rounds do as most do, and then those with an equality are put right
Rewrite distribute;      // into a loop for each group of statements

// scalars.c

// Gives each round its own copy of a variable that the body declares. Adds what must come before.
const Stmt *expand_variable(Tuner *tuner, const Scope *scope, const Stmt *loop,
                            const Variable *variable, List *before);
const Expr *round_number(Tuner *tuner, const Stmt *loop); // from 0
bool can_expand(const Variable *variable);
// An array with an element for each round, declared in `before`. Gives the round's element.
const Expr *add_round_array(Tuner *tuner, const Scope *scope, const Stmt *loop, List *before,
                            const char *stem, ScalarType type);
Rewrite expand_carried;  // a scalar that one round leaves for the next
Rewrite keep_last_store; // of those to one place that the loop never reads
// Elements that stay the same, or gather a total, become scalars around the loop.
Rewrite hoist_elements;

// elements.c

// The most elements that an instruction does in a cycle, and so how far back it may read its own
// results without waiting for them.
enum { MOST_LANES = 8 };

Rewrite tabulate_index;  // an index that is used as a value is read from an array
Rewrite extract_vectors; // arithmetic on arrays that the loop only reads gets statements of its own
Rewrite precompute_rows; // arithmetic that only the innermost index changes is done once

// reductions.c
Rewrite regroup; // an exact reduction gathers several partial results at once

// masks.c
Rewrite mask_branches; // choices by the data become arithmetic on bits

// spelling.c: a nest for each operation. Gives the loop itself if it has only one
Rewrite spell_out;

// finish.c: the same for all the vector nests of a list
const Stmt *spell_out_all(Tuner *tuner, const Scope *scope, const Stmt *list);

// versions.c: each gives the condition of a run-time test, or NULL

void guess_ranges(Tuner *tuner, const Scope *scope, const Stmt *loop, GArray *guesses);
const Expr *test_of_ranges(Tuner *tuner, const Scope *scope, const Stmt *loop);
// That no floating array overlaps another or a register. A constant if that is sure.
const Expr *test_of_overlap(Tuner *tuner, const Stmt *list);
