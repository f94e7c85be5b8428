// The tree of a kernel's threads, and which of the things that they do may race.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// An instruction that touches shared memory or a channel, or starts or joins threads.
typedef struct Action {
    Value *value;
    Routine *routine;
    Storage *storage; // that it reads or writes, or NULL
    bool writes;
    struct WordLattice *words; // those of the storage that it may reach; NULL for all
    GPtrArray *branches;       // of a join: the threads

    bool polled;        // some loop waits for the storage to change, so it orders threads
    bool shares_words;  // a concurrent thread may use one of them, and one of the two writes
    bool surely_shares; // as loops' indices alone decide
    bool shares_end;    // a concurrent thread may use the same end of its queue, or its cursor
} Action;

// A thread of the source.
typedef struct SourceThread {
    Routine *routine;
    GPtrArray *actions; // with those of its subroutines
    bool may_race;      // it, or a branch within it
} SourceThread;

// The threads of main, then of the other roots; freed with the module. Needs find_sharing.
GPtrArray *find_possible_races(Module *module);

// The socket, FIFO, iterator or stream that an instruction uses or sets; or NULL.
const Channel *channel_used(const Value *value);

// Whether it needs watching. Threads may share an end of a FIFO, as they do for a lock.
static inline bool action_may_race(const Action *action) {
    return action->shares_words ||
           (action->shares_end && channel_used(action->value)->kind != CHANNEL_FIFO);
}
