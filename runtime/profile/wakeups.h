// Finds, in a machine's history, the element that ended a transfer's wait.
#pragma once

#include "runtime/machine/history.h"

typedef struct Wakeup {
    ThreadPlace place; // its cycle is the one in which the element moved
    bool took;         // it freed a place; else it sent the wavelet
    int conduit;
} Wakeup;

// What all the searches of one path share.
typedef struct Backtracker {
    const Layout *layout;
    History *history;
    uint64_t effort; // grows with each router and thread that is looked at
} Backtracker;

// For a wait of the thread at `place`. False if no PE ended it, as when the host or a busy link
// did.
bool find_wakeup(Backtracker *backtracker, const ThreadPlace *place, const Episode *wait,
                 Wakeup *wakeup);
