// Threads are handed out down the tree of `parallel`s: branches that run together get different
// ones, and constructs that follow one another use the same ones again.
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/threads/microthreads.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"

enum {
    MICROTHREADS = (1 << MICROTHREAD_COUNT) - 1,
    TASKS = ((1U << THREAD_COUNT) - 1) &
            ~(MICROTHREADS | 1 << MAIN_TASK | 1 << TEARDOWN_TASK | 1 << TIMER_TASK),
};

// In the order in which a parent deals with them.
typedef enum Role {
    ROLE_MICROTHREAD,
    ROLE_TASK,
    ROLE_INLINE, // it never waits, so the parent just runs it
    ROLE_PARENT, // the parent runs it, as it has only the join left to do
} Role;

typedef struct ThreadPlan {
    Role role;
    uint32_t thread; // as a set; empty if the parent runs it
    uint32_t used;   // by what it starts
    bool allocated;
    Routine *merged_into; // that it has become part of
} ThreadPlan;

typedef struct ThreadAllocator {
    Module *module;
    const RoutineSummary *summaries;
    ThreadSet concurrent; // empty between uses
    ThreadPlan *plans;    // by routine id
    bool only_tasks;      // every thread is a task
    bool failed;
} ThreadAllocator;

// What the threads that may run meanwhile hold.
typedef struct HeldResources {
    uint32_t threads, queue_ends;
} HeldResources;

static uint32_t lowest(uint32_t set) { return set & -set; }

static void choose_role(ThreadAllocator *allocator, Routine *routine, HeldResources held) {
    const RoutineSummary *summary = &allocator->summaries[routine->id];
    ThreadPlan *plan = &allocator->plans[routine->id];
    plan->role = ROLE_TASK;
    if (allocator->only_tasks) return;
    if (!summary->waits && routine->kind == ROUTINE_BRANCH) {
        plan->role = ROLE_INLINE;
    } else if (MICROTHREADS & ~held.threads && !(summary->queue_ends & held.queue_ends) &&
               reduce_to_transfer(allocator->module, routine)) {
        plan->role = ROLE_MICROTHREAD;
        plan->thread = lowest(~held.threads);
        set_microthread(routine, __builtin_ctz(plan->thread));
    }
}

static void take_task(ThreadAllocator *allocator, Routine *routine, uint32_t taken) {
    uint32_t thread = allocator->plans[routine->id].thread = lowest(TASKS & ~taken);
    if (thread) routine->task = __builtin_ctz(thread);
    if (thread || allocator->failed) return;
    allocator->failed = true;
    Diagnostics *diagnostics = allocator->module->diagnostics;
    diag_error(diagnostics, routine->site->span,
               "too many threads run at once: a PE has %d tasks to spare, and %d microthreads",
               __builtin_popcount(TASKS), MICROTHREAD_COUNT);
    diag_hint(diagnostics, "a branch that is a single transfer needs only a microthread");
}

// The ends of queues that more than one of the routines uses.
static uint32_t contested_ends(const ThreadAllocator *allocator, const GPtrArray *group) {
    uint32_t contested = 0, all = 0;
    EACH (Routine, routine, group) {
        uint32_t ends = allocator->summaries[routine->id].queue_ends;
        contested |= all & ends;
        all |= ends;
    }
    return contested;
}

// Of its routines, only those that are not microthreads.
static void count_group(ThreadAllocator *allocator, const GPtrArray *group, int change) {
    EACH (Routine, routine, group)
        if (allocator->plans[routine->id].role != ROLE_MICROTHREAD)
            thread_set_count(&allocator->concurrent, &allocator->summaries[routine->id], change);
}

static void note_conflicts(ThreadAllocator *allocator, const GPtrArray *group) {
    count_group(allocator, group, +1);
    EACH (Routine, task, group) {
        if (allocator->plans[task->id].role != ROLE_TASK) continue;
        const RoutineSummary *summary = &allocator->summaries[task->id];
        thread_set_count(&allocator->concurrent, summary, -1);
        if (thread_set_conflicts(&allocator->concurrent, summary))
            allocator->module->independent = false;
        thread_set_count(&allocator->concurrent, summary, +1);
    }
    count_group(allocator, group, -1);
}

static uint32_t allocate_within(ThreadAllocator *allocator, Routine *routine, HeldResources held);

// Gives threads to routines that run together, and returns all that they use.
static uint32_t allocate_group(ThreadAllocator *allocator, const GPtrArray *group,
                               HeldResources held) {
    uint32_t before = held.threads;
    held.queue_ends |= contested_ends(allocator, group);
    ThreadPlan *last_task = NULL;
    EACH (Routine, routine, group) {
        ThreadPlan *plan = &allocator->plans[routine->id];
        plan->role = ROLE_TASK;
        if (routine->task != UNSET) continue;
        choose_role(allocator, routine, held);
        held.threads |= plan->thread;
        if (plan->role == ROLE_TASK && routine->kind == ROUTINE_BRANCH) last_task = plan;
    }
    if (last_task && !allocator->only_tasks) last_task->role = ROLE_PARENT;
    EACH (Routine, routine, group) {
        ThreadPlan *plan = &allocator->plans[routine->id];
        if (plan->role == ROLE_TASK && routine->task == UNSET)
            take_task(allocator, routine, held.threads);
        held.threads |= plan->thread;
    }
    if (allocator->failed) return 0;
    note_conflicts(allocator, group);
    EACH (Routine, routine, group) held.threads |= allocate_within(allocator, routine, held);
    return held.threads & ~before;
}

static void start(ThreadAllocator *allocator, Routine *parent, Value *spawn) {
    static const char *const remarks[] = {[ROLE_MICROTHREAD] = "a microthread",
                                          [ROLE_TASK] = "a task",
                                          [ROLE_INLINE] = "run by its parent: it never waits",
                                          [ROLE_PARENT] =
                                              "run by its parent, once the others have started"};
    ThreadPlan *plan = &allocator->plans[spawn->routine->id];
    ir_remark(allocator->module, spawn->routine->site, "this thread is %s", remarks[plan->role]);
    if (plan->role == ROLE_TASK) return;
    plan->merged_into = parent;
    cfg_splice(allocator->module, parent, spawn, spawn->routine);
    ir_remove(spawn);
}

static uint32_t allocate_parallel(ThreadAllocator *allocator, Routine *parent, Value *join,
                                  HeldResources held) {
    g_autoptr(GPtrArray) branches = branches_of(join);
    g_autoptr(GPtrArray) spawns = g_ptr_array_new();
    for (Value *spawn = first_branch(join); spawn != join; spawn = spawn->next)
        g_ptr_array_add(spawns, spawn);
    uint32_t used = allocate_group(allocator, branches, held);
    for (Role role = 0; role <= ROLE_PARENT && !allocator->failed; role++) {
        EACH (Value, spawn, spawns) {
            const ThreadPlan *plan = &allocator->plans[spawn->routine->id];
            if (plan->role != role) continue;
            join->bits |= plan->thread;
            ir_move(spawn, join->block, join);
            start(allocator, parent, spawn);
        }
    }
    if (!join->bits) ir_remove(join);
    return used;
}

static uint32_t allocate_within(ThreadAllocator *allocator, Routine *routine, HeldResources held) {
    ThreadPlan *plan = &allocator->plans[routine->id];
    if (plan->allocated) return plan->used;
    plan->allocated = true;
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (ir_has(value, TRAIT_RUNS_OTHER_CODE)) g_ptr_array_add(points, value);
    for (guint i = points->len; i--;) { // from the end, so that splitting a block moves little
        Value *point = points->pdata[i];
        if (point->op == IR_CALL) plan->used |= allocate_within(allocator, point->routine, held);
        if (point->op == IR_JOIN) plan->used |= allocate_parallel(allocator, routine, point, held);
    }
    EACH (Value, point, points)
        if (point->op == IR_SPAWN && is_root(point->routine)) start(allocator, routine, point);
    return plan->used;
}

bool allocate_threads(Module *module) {
    Routine *first = module->routines->pdata[0];
    first->task = MAIN_TASK;
    module->independent = true;
    if (!has_threads(module)) return true;

    g_autofree ThreadPlan *plans = g_new0(ThreadPlan, module->routines->len);
    ThreadAllocator allocator = {module, summarise_routines(module), thread_set_new(module), plans,
                                 .only_tasks = !options_optimise(module->options)};
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    EACH (Routine, routine, module->routines) {
        if (routine->kind == ROUTINE_TEARDOWN) routine->task = TEARDOWN_TASK;
        if (routine->kind == ROUTINE_TEARDOWN || allocator.summaries[routine->id].polls)
            module->independent = false;
        if (is_root(routine)) g_ptr_array_add(roots, routine);
    }
    allocate_group(&allocator, roots, (HeldResources){0});
    if (allocator.failed) return false;

    EACH (Storage, storage, module->storages)
        while (storage->owner && storage->owner->id != UNSET &&
               plans[storage->owner->id].merged_into)
            storage->owner = plans[storage->owner->id].merged_into;
    EACH (Routine, routine, module->routines)
        if (routine->blocks->len) cfg_analyse(module, routine);
    ir_drop_unused_routines(module);
    return true;
}
