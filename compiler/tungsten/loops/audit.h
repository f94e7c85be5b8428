// The estimate that chooses a nest's form does not see all that the later passes do. So the kernel
// is compiled both tuned and as written, each has a dry run, and the nests that lose are withdrawn.
#pragma once

#include "compiler/tungsten/back/dry_run.h"

typedef struct TunedNest {
    Stmt *block; // that has taken its place
    const Stmt *written;
    bool is_speculative; // its form is tested at run time, or was chosen for likely bounds
} TunedNest;

// Of an array of TunedNest. As dry_run, the caller frees it, and it may be NULL.
Tally *time_nests(const Assembly *assembly, const GArray *nests);

// Puts back as written each nest that has not gained. False if there is none.
bool withdraw_slower_nests(const GArray *nests, const Tally *tuned, const Tally *written);
// The nests may gain less than they take from the code around them, in registers and descriptors.
bool is_slower_in_all(const GArray *nests, const Tally *tuned, const Tally *written);
