// Walks the tree of threads, with the summaries of the rivals: those that may run meanwhile.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"

typedef struct Sharing {
    Module *module;
    Summary *summaries;
    Crowd rivals;
    bool *seen, *listens; // by routine id: whether it reads what a rival writes
    bool heard;           // the same of the instruction at hand
} Sharing;

static void compare_with_rivals(Storage *storage, bool writes, void *context) {
    Sharing *sharing = context;
    bool rewritten = census_overlaps(sharing->rivals.writes, storage);
    sharing->heard |= rewritten && !writes;
    storage->shared |= rewritten || (writes && census_overlaps(sharing->rivals.reads, storage));
}

static bool walk_routine(Sharing *sharing, Routine *routine);

static void count_rival(Sharing *sharing, const Routine *routine, int change) {
    crowd_count(&sharing->rivals, &sharing->summaries[routine->id], change);
}

// Walks each of the routines with all the others as further rivals.
static void walk_together(Sharing *sharing, const GPtrArray *routines) {
    EACH (Routine, routine, routines) count_rival(sharing, routine, +1);
    EACH (Routine, routine, routines) {
        count_rival(sharing, routine, -1);
        walk_routine(sharing, routine);
        count_rival(sharing, routine, +1);
    }
    EACH (Routine, routine, routines) count_rival(sharing, routine, -1);
}

static bool hears_rival(Sharing *sharing, Value *value) {
    if (value->op == IR_CALL) return walk_routine(sharing, value->routine);
    if (value->op == IR_TAKE || value->op == IR_PUT)
        value->contested = crowd_users(&sharing->rivals, value->channel) > 0;
    if (value->op != IR_JOIN) {
        sharing->heard = false;
        visit_reached(sharing->module, value, compare_with_rivals, sharing);
        return sharing->heard;
    }
    g_autoptr(GPtrArray) branches = branches_of(value);
    walk_together(sharing, branches);
    // What they hear from one another does not count out here.
    EACH (Routine, branch, branches)
        if (census_overlaps_set(sharing->rivals.writes, sharing->summaries[branch->id].reads))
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
    if (sharing->seen[routine->id]) return sharing->listens[routine->id];
    sharing->seen[routine->id] = true;
    g_autofree bool *polls = g_new0(bool, routine->blocks->len); // by a loop's first block
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (ir_is_inert(value) || !hears_rival(sharing, value)) continue;
            sharing->listens[routine->id] = true;
            for (const Loop *loop = block->loop; loop && !polls[loop->first]; loop = loop->parent)
                polls[loop->first] = true;
        }
    }
    EACH (Loop, loop, routine->loops)
        polls[loop->first] |= sharing->rivals.size && spins(sharing, routine, loop);
    drop_yields(routine, polls);
    return sharing->listens[routine->id];
}

void find_sharing(Module *module) {
    if (!has_threads(module)) {
        EACH (Routine, routine, module->routines) drop_yields(routine, NULL);
        return;
    }
    g_autofree bool *seen = g_new0(bool, module->routines->len);
    g_autofree bool *listens = g_new0(bool, module->routines->len);
    Sharing sharing = {module, summarise_routines(module), crowd_new(module), seen, listens, false};
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    EACH (Routine, routine, module->routines)
        if (is_root(routine)) g_ptr_array_add(roots, routine);
    walk_together(&sharing, roots);
}
