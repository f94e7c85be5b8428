// Walks the tree of threads, with the summaries of the rivals: those that may run meanwhile.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"

typedef struct Sharing {
    Module *module;
    Summary *summaries;
    GPtrArray *rivals;
    bool *seen, *listens; // by routine id: whether it reads what a rival writes
    bool heard;           // the same of the instruction at hand
} Sharing;

static void compare_with_rivals(Storage *storage, bool writes, void *context) {
    Sharing *sharing = context;
    EACH (Summary, rival, sharing->rivals) {
        if (!rival) continue;
        bool rewritten = set_overlaps(rival->writes, storage);
        sharing->heard |= rewritten && !writes;
        storage->shared |= rewritten || (writes && set_overlaps(rival->reads, storage));
    }
}

static bool walk_routine(Sharing *sharing, Routine *routine);

// Walks each of the routines with all the others as further rivals.
static bool walk_together(Sharing *sharing, const GPtrArray *routines) {
    GPtrArray *rivals = sharing->rivals;
    guint first = rivals->len;
    bool heard = false;
    EACH (Routine, routine, routines) g_ptr_array_add(rivals, &sharing->summaries[routine->id]);
    for (guint i = 0; i < routines->len; i++) {
        void *own = g_steal_pointer(&rivals->pdata[first + i]);
        heard |= walk_routine(sharing, routines->pdata[i]);
        rivals->pdata[first + i] = own;
    }
    g_ptr_array_set_size(rivals, (int)first);
    return heard;
}

static void compare_summary(void *storage, void *value, void *sharing) {
    (void)value;
    compare_with_rivals(storage, false, sharing);
}

static bool hears_rival(Sharing *sharing, Value *value) {
    if (value->op == IR_CALL) return walk_routine(sharing, value->routine);
    if (value->op != IR_JOIN) {
        sharing->heard = false;
        visit_reached(sharing->module, value, compare_with_rivals, sharing);
        return sharing->heard;
    }
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    for (Value *spawn = first_branch(value); spawn != value; spawn = spawn->next)
        g_ptr_array_add(branches, spawn->routine);
    walk_together(sharing, branches);
    sharing->heard = false; // what they hear from one another does not count out here
    EACH (Routine, branch, branches)
        g_hash_table_foreach(sharing->summaries[branch->id].reads, compare_summary, sharing);
    return sharing->heard;
}

static bool has_rivals(const Sharing *sharing) {
    EACH (Summary, rival, sharing->rivals)
        if (rival) return true;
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

static bool walk_routine(Sharing *sharing, Routine *routine) {
    if (sharing->seen[routine->id]) return sharing->listens[routine->id];
    sharing->seen[routine->id] = true;
    g_autofree bool *polls = g_new0(bool, routine->blocks->len); // by a loop's first block
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (ir_is_inert(value) || !hears_rival(sharing, value)) continue;
            sharing->listens[routine->id] = true;
            for (const Loop *loop = block->loop; loop; loop = loop->parent)
                polls[loop->first] = true;
        }
    }
    EACH (Loop, loop, routine->loops)
        polls[loop->first] |= has_rivals(sharing) && spins(sharing, routine, loop);
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (value->op == IR_YIELD && !(block->loop && polls[block->loop->first]))
                ir_remove(value);
    return sharing->listens[routine->id];
}

void find_sharing(Module *module) {
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    g_autofree bool *flags = g_new0(bool, 2 * module->routines->len);
    Sharing sharing = {module, summarise_routines(module),    rivals,
                       flags,  flags + module->routines->len, false};
    EACH (Routine, routine, module->routines)
        if (is_root(routine)) g_ptr_array_add(roots, routine);
    walk_together(&sharing, roots);
}
