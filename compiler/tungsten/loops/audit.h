// The estimate that chooses a nest's form does not see all that the later passes do. So the kernel
// is compiled both tuned and as written, each has a dry run, and the nests that lose are withdrawn.
#pragma once

#include "compiler/tungsten/back/dry_run.h"

typedef struct TunedNest {
    Stmt *block; // that has taken its place
    const Stmt *written;
    bool is_speculative; // its form is tested at run time, or was chosen for likely bounds
    bool is_close_call;  // by estimate it gains little, so a dry run must show that it does
} TunedNest;

enum { DATA_SIZES = 3 }; // small, middling and large integers are made up in turn

// For each size of data, the tallies that `dry_run` gives. Any may be NULL.
typedef struct Timings {
    Tally *tallies[DATA_SIZES];
} Timings;

// `nests` is always an array of TunedNest.
Timings time_nests(const Assembly *assembly, const GArray *nests);
void timings_clear(Timings *timings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timings, timings_clear)

// Puts back as written each nest that has not gained. False if there is none.
bool withdraw_slower_nests(const GArray *nests, const Timings *tuned, const Timings *written);
// The nests may gain less than they take from the code around them, in registers and descriptors.
bool is_slower_in_all(const Timings *tuned, const Timings *written);
