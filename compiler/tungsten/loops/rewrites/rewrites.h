// The rewrites. Each keeps every bit, and none asks whether it pays: search.c does that.
#pragma once

#include "compiler/tungsten/loops/analysis/dependence.h"

// Gives a list that does what the loop does, or NULL if it does not apply. The loop leaves what
// its bounds read alone.
typedef const Stmt *Rewrite(Tuner *tuner, const Scope *scope, const Stmt *loop);

// simplify.c

enum { MAX_KNOWN = 24 };

// What scalars hold at a point of a list.
typedef struct KnownValues {
    int count;
    struct {
        const Variable *variable;
        const Expr *value;
    } known[MAX_KNOWN];
} KnownValues;

// Keeps track of constants from one statement of any kind to the next.
void follow_constants(Tuner *tuner, KnownValues *values, const Stmt *stmt);
// Puts integer scalars' values in their place, decides what the scope can, and drops what is dead.
const Stmt *simplify_list(Tuner *tuner, const Scope *scope, const KnownValues *values,
                          const Stmt *list);

// fold.c: an expression whose operands are simplified already
const Expr *fold(Tuner *tuner, const Scope *scope, const Expr *expr);
// `min` or `max`, if either is the choice to the bit; else NULL.
const Expr *choice_as_extreme(Tuner *tuner, const Expr *condition, const Expr *yes, const Expr *no);

// splitting.c

enum { SHORT_PERIOD = 4 }; // is unrolled at once

Rewrite unswitch;     // a condition that does not change is tested before the loop
Rewrite split_range;  // at a point where a condition, `min`, `max`, `/` or `%` changes
Rewrite reduce_shift; // takes whole periods off what a `%` adds to the index, so that it wraps once
Rewrite split_by_period;  // into periods of a `/` or `%`
Rewrite split_at_meeting; // around the one round in which a store reaches what another access does
Rewrite patch_exception;  // all rounds do as most do, and then those with an equality are put right

// unrolling.c

Rewrite unroll;
Rewrite unroll_inside; // the short loops that gather a total, so that its first value is not stored
// Whether constants in place of the index would settle more than addresses.
bool is_worth_unrolling(Tuner *tuner, const Scope *scope, const Stmt *loop);
// A loop over strips of `length` rounds, and then a loop over the rest. NULL if it cannot be.
const Stmt *strip_mine(Tuner *tuner, const Scope *scope, const Stmt *loop, int length);

// interchange.c

Rewrite interchange; // with the loop that is its whole body
Rewrite embed_tail;  // what follows an inner loop that grows becomes its last round
Rewrite skew;        // so that the loop inside can be exchanged with it

// distribution.c

Rewrite distribute; // into a loop for each group of statements

// expansion.c

const Expr *round_number(Tuner *tuner, const Stmt *loop); // from 0
// An array with an element for each round, declared in `before`. Gives the round's element.
const Expr *add_round_array(Tuner *tuner, const Scope *scope, const Stmt *loop, List *before,
                            const char *stem, ScalarType type);
bool can_expand(const Variable *variable);
// Gives each round its own copy of a variable that the body declares. Adds what must come before.
const Stmt *expand_variable(Tuner *tuner, const Scope *scope, const Stmt *loop,
                            const Variable *variable, List *before);
Rewrite expand_carried; // a scalar that one round leaves for the next

// hoisting.c

Rewrite hoist_shift;     // what `reduce_shift` has computed, out of a loop further out
Rewrite keep_last_store; // of those to one place that the loop never reads
// Elements and choices that stay the same, and elements that gather a total, become scalars.
Rewrite hoist_invariants_of_band;

// silent_stores.c

// An element that the loop overwrites only with its own value becomes a scalar.
Rewrite hoist_past_silent_store;

// induction.c

// The most elements that an instruction does in a cycle, and so how far back it may read its own
// results without waiting for them.
enum { MOST_LANES = 8 };

Rewrite close_induction; // a scalar that steps evenly becomes a function of the index
Rewrite tabulate_index;  // an index that is used as a value is read from an array

// extraction.c

Rewrite extract_vectors; // arithmetic on what the loop only reads gets statements of its own
Rewrite precompute_rows; // arithmetic that only the innermost index changes is done once

// operations.c

Rewrite split_operations; // of a vector nest, into a nest each. Gives the loop itself if it has one
// The same where rows have a run-time length: the vectoriser would go row by row.
Rewrite split_plane;

// reductions.c

Rewrite search_by_strips; // for where an extreme lies: only the strip that has it is searched
Rewrite regroup;          // an exact reduction gathers several partial results at once

// masks.c

Rewrite mask_branches;  // choices by the data become arithmetic on bits
Rewrite widen_extremes; // `min` and `max` of xp are done in sp, whose instructions have lanes

// versioning.c

// Adds the RangeGuess of each run-time value that the statement's subscripts depend on.
void guess_ranges(Tuner *tuner, const Scope *scope, const Stmt *stmt, GArray *guesses);
// The condition that those guesses hold; NULL if there are none to test.
const Expr *test_of_ranges(Tuner *tuner, const Scope *scope, const Stmt *loop);
// The condition that no array with a run-time address overlaps another or a register. It is a
// constant if that is sure, and NULL if it cannot be tested.
const Expr *test_of_overlap(Tuner *tuner, const Stmt *list);
