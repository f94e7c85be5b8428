// Threads are handed out down the tree of `parallel`s: branches that run together get different
// ones, and constructs that follow one another use the same ones again.
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"
#include "compiler/tungsten/threads/transfer.h"

enum {
    MICROTHREADS = (1 << MICROTHREAD_COUNT) - 1,
    TASKS = ((1U << THREAD_COUNT) - 1) &
            ~(MICROTHREADS | 1 << MAIN_TASK | 1 << TEARDOWN_TASK | 1 << TIMER_TASK),
};

// In the order in which a parent deals with them.
typedef enum Role {
    ROLE_MICROTHREAD,
    ROLE_TASK,
    ROLE_QUIET,  // it never waits, so the parent just runs it
    ROLE_PARENT, // the parent runs it, as it has only the join left to do
} Role;

typedef struct Plan {
    Role role;
    uint32_t thread; // as a set; empty if the parent runs it
    uint32_t used;   // by what it starts
    bool allotted;
    Routine *heir; // that it has become part of
} Plan;

typedef struct Allotment {
    Module *module;
    const Summary *summaries;
    Crowd crowd;  // empty between uses
    Plan *plans;  // by routine id
    bool literal; // every thread is a task
    bool failed;
} Allotment;

// What the threads that may run meanwhile hold.
typedef struct Held {
    uint32_t threads, queue_ends;
} Held;

static uint32_t lowest(uint32_t set) { return set & -set; }

static void choose_role(Allotment *allotment, Routine *routine, Held held) {
    const Summary *summary = &allotment->summaries[routine->id];
    Plan *plan = &allotment->plans[routine->id];
    plan->role = ROLE_TASK;
    if (allotment->literal) return;
    if (!summary->waits && routine->kind == ROUTINE_BRANCH) {
        plan->role = ROLE_QUIET;
    } else if (MICROTHREADS & ~held.threads && !(summary->queue_ends & held.queue_ends) &&
               reduce_to_transfer(allotment->module, routine)) {
        plan->role = ROLE_MICROTHREAD;
        plan->thread = lowest(~held.threads);
        set_microthread(routine, __builtin_ctz(plan->thread));
    }
}

static void take_task(Allotment *allotment, Routine *routine, uint32_t taken) {
    uint32_t thread = allotment->plans[routine->id].thread = lowest(TASKS & ~taken);
    if (thread) routine->task = __builtin_ctz(thread);
    if (thread || allotment->failed) return;
    allotment->failed = true;
    Diagnostics *diagnostics = allotment->module->diagnostics;
    diag_error(diagnostics, routine->site->span,
               "too many threads run at once: a PE has %d tasks to spare, and %d microthreads",
               __builtin_popcount(TASKS), MICROTHREAD_COUNT);
    diag_hint(diagnostics, "a branch that is a single transfer needs only a microthread");
}

// The ends of queues that more than one of the routines uses.
static uint32_t contested_ends(const Allotment *allotment, const GPtrArray *group) {
    uint32_t contested = 0, all = 0;
    EACH (Routine, routine, group) {
        uint32_t ends = allotment->summaries[routine->id].queue_ends;
        contested |= all & ends;
        all |= ends;
    }
    return contested;
}

// Of its routines, only those that are not microthreads.
static void count_group(Allotment *allotment, const GPtrArray *group, int change) {
    EACH (Routine, routine, group)
        if (allotment->plans[routine->id].role != ROLE_MICROTHREAD)
            crowd_count(&allotment->crowd, &allotment->summaries[routine->id], change);
}

static void note_conflicts(Allotment *allotment, const GPtrArray *group) {
    count_group(allotment, group, +1);
    EACH (Routine, task, group) {
        if (allotment->plans[task->id].role != ROLE_TASK) continue;
        const Summary *summary = &allotment->summaries[task->id];
        crowd_count(&allotment->crowd, summary, -1);
        if (crowd_conflicts(&allotment->crowd, summary)) allotment->module->independent = false;
        crowd_count(&allotment->crowd, summary, +1);
    }
    count_group(allotment, group, -1);
}

static uint32_t allot_within(Allotment *allotment, Routine *routine, Held held);

// Gives threads to routines that run together, and returns all that they use.
static uint32_t allot_group(Allotment *allotment, const GPtrArray *group, Held held) {
    uint32_t before = held.threads;
    held.queue_ends |= contested_ends(allotment, group);
    Plan *last_task = NULL;
    EACH (Routine, routine, group) {
        Plan *plan = &allotment->plans[routine->id];
        plan->role = ROLE_TASK;
        if (routine->task != UNSET) continue;
        choose_role(allotment, routine, held);
        held.threads |= plan->thread;
        if (plan->role == ROLE_TASK && routine->kind == ROUTINE_BRANCH) last_task = plan;
    }
    if (last_task && !allotment->literal) last_task->role = ROLE_PARENT;
    EACH (Routine, routine, group) {
        Plan *plan = &allotment->plans[routine->id];
        if (plan->role == ROLE_TASK && routine->task == UNSET)
            take_task(allotment, routine, held.threads);
        held.threads |= plan->thread;
    }
    if (allotment->failed) return 0;
    note_conflicts(allotment, group);
    EACH (Routine, routine, group) held.threads |= allot_within(allotment, routine, held);
    return held.threads & ~before;
}

static void start(Allotment *allotment, Routine *parent, Value *spawn) {
    static const char *const remarks[] = {[ROLE_MICROTHREAD] = "a microthread",
                                          [ROLE_TASK] = "a task",
                                          [ROLE_QUIET] = "run by its parent: it never waits",
                                          [ROLE_PARENT] =
                                              "run by its parent, once the others have started"};
    Plan *plan = &allotment->plans[spawn->routine->id];
    ir_remark(allotment->module, spawn->routine->site, "this thread is %s", remarks[plan->role]);
    if (plan->role == ROLE_TASK) return;
    plan->heir = parent;
    cfg_splice(allotment->module, parent, spawn, spawn->routine);
    ir_remove(spawn);
}

static uint32_t allot_parallel(Allotment *allotment, Routine *parent, Value *join, Held held) {
    g_autoptr(GPtrArray) branches = branches_of(join);
    g_autoptr(GPtrArray) spawns = g_ptr_array_new();
    for (Value *spawn = first_branch(join); spawn != join; spawn = spawn->next)
        g_ptr_array_add(spawns, spawn);
    uint32_t used = allot_group(allotment, branches, held);
    for (Role role = 0; role <= ROLE_PARENT && !allotment->failed; role++) {
        EACH (Value, spawn, spawns) {
            const Plan *plan = &allotment->plans[spawn->routine->id];
            if (plan->role != role) continue;
            join->bits |= plan->thread;
            ir_move(spawn, join->block, join);
            start(allotment, parent, spawn);
        }
    }
    if (!join->bits) ir_remove(join);
    return used;
}

static uint32_t allot_within(Allotment *allotment, Routine *routine, Held held) {
    Plan *plan = &allotment->plans[routine->id];
    if (plan->allotted) return plan->used;
    plan->allotted = true;
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (ir_has(value, TRAIT_HANDS_OVER)) g_ptr_array_add(points, value);
    for (guint i = points->len; i--;) { // from the end, so that splitting a block moves little
        Value *point = points->pdata[i];
        if (point->op == IR_CALL) plan->used |= allot_within(allotment, point->routine, held);
        if (point->op == IR_JOIN) plan->used |= allot_parallel(allotment, routine, point, held);
    }
    EACH (Value, point, points)
        if (point->op == IR_SPAWN && is_root(point->routine)) start(allotment, routine, point);
    return plan->used;
}

bool allot_threads(Module *module) {
    Routine *first = module->routines->pdata[0];
    first->task = MAIN_TASK;
    module->independent = true;
    if (!has_threads(module)) return true;

    g_autofree Plan *plans = g_new0(Plan, module->routines->len);
    Allotment allotment = {module, summarise_routines(module), crowd_new(module), plans,
                           .literal = !options_optimise(module->options)};
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    EACH (Routine, routine, module->routines) {
        if (routine->kind == ROUTINE_TEARDOWN) routine->task = TEARDOWN_TASK;
        if (routine->kind == ROUTINE_TEARDOWN || allotment.summaries[routine->id].polls)
            module->independent = false;
        if (is_root(routine)) g_ptr_array_add(roots, routine);
    }
    allot_group(&allotment, roots, (Held){0});
    if (allotment.failed) return false;

    EACH (Storage, storage, module->storages)
        while (storage->owner && storage->owner->id != UNSET && plans[storage->owner->id].heir)
            storage->owner = plans[storage->owner->id].heir;
    EACH (Routine, routine, module->routines)
        if (routine->blocks->len) cfg_analyse(module, routine);
    ir_drop_unused_routines(module);
    return true;
}
