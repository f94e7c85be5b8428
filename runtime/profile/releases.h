// Finds, in a machine's history, the element that ended a transfer's wait.
#pragma once

#include "runtime/machine/history.h"

typedef struct Release {
    ThreadPlace place; // its cycle is the one in which the element moved
    bool took;         // it freed a place; else it sent the wavelet
    int conduit;
} Release;

typedef struct Detective {
    const Layout *layout;
    History *history;
    uint64_t effort; // grows with each router and thread that is looked at
} Detective;

// For a wait of the thread at `place`. False if no PE ended it, as when the host or a busy link
// did.
bool find_release(Detective *detective, const ThreadPlace *place, const Episode *wait,
                  Release *release);
