// Walks the tree of threads. At each, it has the summaries of those that may run at the same time.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"

typedef struct Sharing {
    Module *module;
    RoutineSummary *summaries;
    ThreadSet concurrent;
    bool *seen,
        *routine_reads_shared; // by routine id: whether it reads what a concurrent thread writes
    bool reads_shared;         // the same of the instruction at hand
} Sharing;

static void compare_with_concurrent(Storage *storage, bool writes, void *context) {
    Sharing *sharing = context;
    bool rewritten = storage_set_overlaps(sharing->concurrent.writes, storage);
    sharing->reads_shared |= rewritten && !writes;
    storage->shared |=
        rewritten || (writes && storage_set_overlaps(sharing->concurrent.reads, storage));
}

static bool walk_routine(Sharing *sharing, Routine *routine);

static void count_concurrent(Sharing *sharing, const Routine *routine, int change) {
    thread_set_count(&sharing->concurrent, &sharing->summaries[routine->id], change);
}

// Walks each of the routines with all the others as concurrent threads.
static void walk_together(Sharing *sharing, const GPtrArray *routines) {
    EACH (Routine, routine, routines) count_concurrent(sharing, routine, +1);
    EACH (Routine, routine, routines) {
        count_concurrent(sharing, routine, -1);
        walk_routine(sharing, routine);
        count_concurrent(sharing, routine, +1);
    }
    EACH (Routine, routine, routines) count_concurrent(sharing, routine, -1);
}

static bool reads_concurrent_writes(Sharing *sharing, Value *value) {
    if (value->op == IR_CALL) return walk_routine(sharing, value->routine);
    if (value->op == IR_TAKE || value->op == IR_PUT)
        value->contested = thread_set_users(&sharing->concurrent, value->channel) > 0;
    if (value->op != IR_JOIN) {
        sharing->reads_shared = false;
        visit_reached(sharing->module, value, compare_with_concurrent, sharing);
        return sharing->reads_shared;
    }
    g_autoptr(GPtrArray) branches = branches_of(value);
    walk_together(sharing, branches);
    // What they read from one another does not count out here.
    EACH (Routine, branch, branches)
        if (storage_set_overlaps_any(sharing->concurrent.writes,
                                     sharing->summaries[branch->id].reads))
            return true;
    return false;
}

// A loop that neither ends nor waits would keep the PE to itself.
static bool spins(const Sharing *sharing, const Routine *routine, const Loop *loop) {
    EACH_LOOP_BLOCK (block, routine, loop) {
        for (int k = 0; k < 2; k++)
            if (block->successors[k] && !cfg_in_loop(loop, block->successors[k])) return false;
        EACH_VALUE (value, block)
            if (ir_transfers(value) || value->op == IR_JOIN ||
                (value->op == IR_CALL && sharing->summaries[value->routine->id].waits))
                return false;
    }
    return true;
}

// `polls` says which loops keep theirs, by their first blocks; it may be NULL.
static void drop_yields(Routine *routine, const bool *polls) {
    EACH_BLOCK (block, routine) {
        if (polls && block->loop && polls[block->loop->first]) continue;
        EACH_VALUE (value, block)
            if (value->op == IR_YIELD) ir_remove(value);
    }
}

static bool walk_routine(Sharing *sharing, Routine *routine) {
    if (sharing->seen[routine->id]) return sharing->routine_reads_shared[routine->id];
    sharing->seen[routine->id] = true;
    g_autofree bool *polls = g_new0(bool, routine->blocks->len); // by a loop's first block
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (ir_is_inert(value) || !reads_concurrent_writes(sharing, value)) continue;
            sharing->routine_reads_shared[routine->id] = true;
            for (const Loop *loop = block->loop; loop && !polls[loop->first]; loop = loop->parent)
                polls[loop->first] = true;
        }
    }
    EACH (Loop, loop, routine->loops)
        polls[loop->first] |= sharing->concurrent.size && spins(sharing, routine, loop);
    drop_yields(routine, polls);
    return sharing->routine_reads_shared[routine->id];
}

void find_sharing(Module *module) {
    if (!has_threads(module)) {
        EACH (Routine, routine, module->routines) drop_yields(routine, NULL);
        return;
    }
    g_autofree bool *seen = g_new0(bool, module->routines->len);
    g_autofree bool *routine_reads_shared = g_new0(bool, module->routines->len);
    Sharing sharing = {module, summarise_routines(module), thread_set_new(module),
                       seen,   routine_reads_shared,       false};
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    EACH (Routine, routine, module->routines)
        if (is_root(routine)) g_ptr_array_add(roots, routine);
    walk_together(&sharing, roots);
}
