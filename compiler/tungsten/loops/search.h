// The forms of a nest: how they are found, compared and finished.
#pragma once

#include "compiler/tungsten/loops/cost.h"
#include "compiler/tungsten/loops/rewrites/rewrites.h"

// X(name, what a remark says)
#define CHANGES(X)                                                                                 \
    X(TESTED_OVERLAP, "tested for overlap")                                                        \
    X(TESTED_RANGES, "tested for its bounds")                                                      \
    X(TESTED_LENGTHS, "tested for its length")                                                     \
    X(PATCHED, "exceptions written afterwards")                                                    \
    X(UNSWITCHED, "unswitched")                                                                    \
    X(SPLIT, "split into ranges")                                                                  \
    X(PARTED, "split where two accesses meet")                                                     \
    X(SILENT, "a store found to change nothing")                                                   \
    X(PERIODS, "split into periods")                                                               \
    X(UNROLLED, "unrolled")                                                                        \
    X(SKEWED, "skewed")                                                                            \
    X(MASKED, "choices made by masks")                                                             \
    X(WIDENED, "integer extremes done in sp")                                                      \
    X(CARRIED, "carried scalars expanded")                                                         \
    X(TABULATED, "index tabulated")                                                                \
    X(EXTRACTED, "vector work drawn out")                                                          \
    X(PRECOMPUTED, "rows computed once")                                                           \
    X(REGROUPED, "reduction regrouped")                                                            \
    X(SEARCHED, "searched by strips")                                                              \
    X(STRIPPED, "done in strips")                                                                  \
    X(DISTRIBUTED, "distributed")                                                                  \
    X(INTERCHANGED, "interchanged")                                                                \
    X(HOISTED, "elements held in scalars")                                                         \
    X(SPELLED_OUT, "a loop for each operation")

typedef enum Change {
#define X(name, text) CHANGE_##name,
    CHANGES(X) CHANGE_COUNT
#undef X
} Change;

#define BIT(change) (1U << CHANGE_##change)

typedef struct Form {
    const Stmt *code;
    unsigned changes;   // a bit for each Change
    double cycles;      // by estimate, once it is chosen
    bool is_close_call; // the same: it gains too little for the estimate to be sure
} Form;

// The cheapest form of a simplified list that the search finds before its fuel runs out.
Form improve_nest(Tuner *tuner, const KnownValues *values, const Stmt *list);

// lengths.c

typedef struct Rivals {
    const Stmt *tuned, *written;
    bool apart;               // the tuned one runs only if its arrays are
    bool may_reach_registers; // the written one, through an array that `.base` moves
} Rivals;

void price_rivals(Tuner *tuner, const Rivals *rivals, Cost *tuned, Cost *written);
// Gives the condition under which the tuned list is no slower, or NULL if it never is slower.
// False if it may be, and no test can tell.
bool test_of_lengths(Tuner *tuner, const Rivals *rivals, const Expr **test);

// finish.c

// Readies the loops that are to be vectors for the vectoriser.
Form finish_nest(Tuner *tuner, const Scope *scope, Form form);
Form hoist_in_nest(Tuner *tuner, const Scope *scope, Form form); // the first step of that
