// Which accesses of a loop may reach the same word, and in which order.
#pragma once

#include "compiler/tungsten/loops/analysis/typical.h"

enum { MAX_BAND = MAX_RANK, ADDRESS_COUNT = 1 << 16 };

typedef struct Use {
    const Place *place;
    const Stmt *stmt;
    const Scope *scope;
    Linear address;
    int position; // among the statements of the loop's body
    bool writes;
    bool is_local; // that body declares it, so no other round sees it
} Use;

// The accesses of a loop, in the order of its text. Variables of inner scopes are left out.
typedef struct Uses {
    Tuner *tuner;
    const Scope *scope; // around the loop
    const Stmt *loop;
    GArray *all;
} Uses;

#define EACH_USE(use, uses)                                                                        \
    for (const Use *use = (Use *)(uses)->all->data;                                                \
         use < (Use *)(uses)->all->data + (uses)->all->len; use++)

Uses find_uses(Tuner *tuner, const Scope *scope, const Stmt *loop);
static inline void uses_clear(Uses *uses) { g_array_unref(uses->all); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Uses, uses_clear)

// Whether the two may reach one word, and one of them writes it. `order` has a character for the
// loop and for each that is the whole body of the one before, as far as it goes. It says how the
// index of `first` compares with that of `second`: '<', '=', '>', or 'L' for at most.
bool may_conflict(const Uses *uses, const Use *first, const Use *second, const char *order);
// One instruction runs in order, so it may read what it has just written.
bool is_one_instruction(const Use *store, const Use *load);
// Whether it is one word throughout the loop, which no other place conflicts with.
bool stands_alone(const Uses *uses, const Place *place, bool *is_written);

// How far an access moves in a round of the loop with that index, in words.
enum { UNKNOWN_STRIDE = INT_MAX, UNEVEN_STRIDE = INT_MIN }; // the first is fixed, at run time
int stride_of(Tuner *tuner, const Stmt *loop, const Variable *index, const Linear *address);
bool is_even_element(Tuner *tuner, const Stmt *loop, const Expr *expr);

// Loops that are each the whole body of the one before, with bounds that do not change.
typedef struct Band {
    int depth;
    const Stmt *loops[MAX_BAND];
    const Stmt *body; // of the last, which holds no loop
} Band;
bool find_band(Tuner *tuner, const Stmt *loop, Band *band);

// The innermost loop of a band without branches, if its bounds can be evaluated before the band.
const Stmt *innermost_of(Tuner *tuner, const Scope *scope, const Stmt *loop, Band *band);
const Stmt *with_innermost(Tuner *tuner, const Band *band, const Stmt *body);
// The list, to be run only if each loop of the band has a round.
const Stmt *if_band_runs(Tuner *tuner, const Scope *scope, const Band *band, const Stmt *list);

// Whether they may conflict, with `from` in an earlier round than `to`.
bool is_carried(const Uses *uses, const Band *band, const Use *from, const Use *to);
Dependences band_dependences(const Uses *uses, const Band *band);
// Whether its operations may each be done for all rounds in turn.
bool may_run_in_steps(const Uses *uses, const Band *band);
