// What a routine may do, with all that it calls and the branches that it starts.
#pragma once

#include "compiler/tungsten/threads/storage_set.h"

// A subroutine's three sets leave out what it calls, or each caller would hold a copy.
typedef struct RoutineSummary {
    GHashTable *reads, *writes; // sets of storages
    GHashTable *cursors;        // the iterators and streams that it uses
    GPtrArray *callees;
    uint32_t queue_ends; // a bit for each input, then each output
    bool waits;          // for a queue or another thread, or for ever
    bool polls;
    bool starts_background;
} RoutineSummary;

bool has_threads(const Module *module); // beside the main one

// By routine id; freed with the module. That of main tells only what it may do once a
// background thread or the teardown block can be running.
RoutineSummary *summarise_routines(Module *module);

// The summaries of the routines and of all that they call, once each. The caller frees the list.
GPtrArray *gather_summaries(const RoutineSummary *summaries, const GPtrArray *routines);

// Calls `visit` for each storage that an instruction reaches, also through a channel.
typedef void ReachVisitor(Storage *storage, bool writes, void *context);
void visit_reached(const Module *module, const Value *value, ReachVisitor *visit, void *context);

enum { QUEUE_ENDS = 2 * QUEUE_COUNT };

// Those that a take, or else a put, may use; as a set.
uint32_t channel_ends(const Channel *channel, bool writes);

// The sum of some summaries, as of all the threads that may run beside one.
typedef struct ThreadSet {
    StorageSet *reads, *writes;
    GHashTable *cursors; // how many of the threads use each
    int queue_ends[QUEUE_ENDS];
    int size;
} ThreadSet;

ThreadSet thread_set_new(Module *module); // empty; freed with the module
void thread_set_count(ThreadSet *concurrent, const RoutineSummary *summary, int change);
int thread_set_users(const ThreadSet *concurrent, const Channel *cursor);
// Whether the outcome may depend on which goes first: the routine, or one of the set.
bool thread_set_conflicts(const ThreadSet *concurrent, const RoutineSummary *summary);

// The spawn of the first branch that an IR_JOIN waits for. The others lie between the two.
Value *first_branch(Value *join);

// The routines of those branches. The caller frees the list.
GPtrArray *branches_of(Value *join);

// The routines that run beside all others: main, background threads and the teardown block.
static inline bool is_root(const Routine *routine) {
    return routine->kind != ROUTINE_SUBROUTINE && routine->kind != ROUTINE_BRANCH;
}
