// The evaluator's threads: starting them, taking turns, and judging how the run ends.
#include "tests/oracle/evaluator.h"

enum { STACK_BYTES = 1 << 20 };

// makecontext passes only ints, so a new coroutine finds its thread here.
static Thread *resumed;

static bool is_branch_of(const Thread *thread, const Thread *parent) {
    return thread->parent == parent && thread->is_branch && thread->activity != ACTIVITY_DONE;
}

static bool has_branches(const Thread *thread) {
    for (int i = 0; i < thread->run->prediction.threads; i++)
        if (is_branch_of(thread->run->threads[i], thread)) return true;
    return false;
}

static bool can_go_on(const Thread *thread) {
    switch (thread->activity) {
    case ACTIVITY_RUNNING: return true;
    case ACTIVITY_RECEIVING: return can_take(thread, thread->awaited);
    case ACTIVITY_SENDING: return can_put(thread, thread->awaited);
    case ACTIVITY_JOINING: return !has_branches(thread);
    case ACTIVITY_POLLING: return thread->stores_seen != thread->pe->stores;
    default: return false;
    }
}

void suspend(Thread *thread, Activity activity, Span place) {
    thread->activity = activity;
    thread->place = place;
    thread->stores_seen = thread->pe->stores;
    if (!can_go_on(thread)) swapcontext(&thread->context, &thread->run->scheduler);
    thread->activity = ACTIVITY_RUNNING;
}

void predict_fault(Thread *thread, Span place) {
    suspend(thread, ACTIVITY_FAULTED, place);
    g_assert_not_reached();
}

void object(Thread *thread, const char *objection) {
    thread->run->prediction.objection =
        thread->place.source
            ? arena_printf(thread->run->arena, "line %u: %s", span_line(thread->place), objection)
            : objection;
    predict_fault(thread, NO_SPAN);
}

// `check` may miss a race that a signal happens to hide, or an access that is optimised away. So it
// is held only to the line that the bench names.
void predict_finding(Thread *thread, const char *finding) {
    if (!thread->place.source || span_line(thread->place) != thread->run->bench->checked_line)
        object(thread, finding);
    thread->run->prediction.needs_check = true;
    predict_fault(thread, thread->place);
}

// Starting

static void run_thread(void) {
    Thread *thread = resumed;
    if (!thread->parent) {
        prepare_memory(thread);
        prepare_channels(thread);
    }
    evaluate_statement(thread, thread->statement);
    if (thread->is_branch) come_after(thread->parent, next_moment(thread));
    thread->activity = ACTIVITY_DONE;
}

static Thread *new_thread(Evaluation *run, Pe *pe, Thread *parent, const Stmt *statement) {
    static const Clock dawn;
    Thread *thread = ARENA_NEW(run->arena, Thread, 1);
    *thread = (Thread){.run = run,
                       .pe = pe,
                       .parent = parent,
                       .statement = statement,
                       .stack = arena_own(run->arena, g_malloc(STACK_BYTES), g_free),
                       .activity = ACTIVITY_DONE,
                       .now = {.thread = run->prediction.threads, .past = &dawn},
                       .bindings = ARENA_NEW(run->arena, Binding *, run->program->variable_count)};
    return run->threads[run->prediction.threads++] = thread;
}

static void start(Thread *thread) {
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_BYTES};
    thread->context.uc_link = &thread->run->scheduler;
    makecontext(&thread->context, run_thread, 0);
    thread->activity = ACTIVITY_RUNNING;
    thread->pe->live_threads++;
}

// A statement that a thread starts again and again is one child of it, with one set of variables.
static Thread *child_for(Thread *parent, const Stmt *statement) {
    Evaluation *run = parent->run;
    for (int i = 0; i < run->prediction.threads; i++)
        if (run->threads[i]->parent == parent && run->threads[i]->statement == statement)
            return run->threads[i];
    if (run->prediction.threads == MOST_THREADS) object(parent, "it has too many threads");
    return new_thread(run, parent->pe, parent, statement);
}

// Each thread has accumulators of its own. Its parent copies those that it uses, in or out.
static void copy_accumulators(Thread *child, Thread *to, Thread *from) {
    const Program *program = child->run->program;
    for (int id = 0; id < program->variable_count; id++) {
        const Variable *variable = program->variables[id];
        if (variable->accumulator != UNSET && shape_uses(child->statement, variable))
            copy_data(child->parent, own_binding(to, variable)->home,
                      own_binding(from, variable)->home, variable->type->words);
    }
}

static void fork_child(Thread *parent, Thread *child) {
    copy_accumulators(child, child, parent);
    child->endless_loops = parent->endless_loops;
    come_after(child, next_moment(parent));
    start(child);
}

void run_branches(Thread *thread, const Stmt *parallel) {
    int count = 0;
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next, count++) {
        Thread *child = child_for(thread, branch);
        child->is_branch = true;
        fork_child(thread, child);
    }
    suspend(thread, ACTIVITY_JOINING, parallel->span);
    thread->pe->live_threads -= count;
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next) {
        Thread *child = child_for(thread, branch);
        copy_accumulators(child, thread, child);
    }
}

// A loop that is running already does the work of a second, unless the two could differ.
void run_in_background(Thread *thread, const Stmt *loop) {
    Thread *child = child_for(thread, loop);
    if (child->activity == ACTIVITY_DONE) {
        child->started_by = thread->call;
        fork_child(thread, child);
    } else if (child->started_by != thread->call) {
        object(thread, "two calls start copies of one background loop");
    } else if (shape_uses_locals(loop)) {
        predict_fault(thread, loop->span);
    }
}

// Ending

static void run_until_idle(Evaluation *run) {
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = 0; i < run->prediction.threads && !run->prediction.objection; i++) {
            if (!can_go_on(run->threads[i])) continue;
            resumed = run->threads[i];
            swapcontext(&run->scheduler, &resumed->context);
            moved = true;
        }
    }
}

// How the run would end, if this idle thread were the only one. A branch speaks for its parent.
static Ending ending_of(const Thread *thread) {
    switch (thread->activity) {
    case ACTIVITY_FAULTED: return ENDING_FAULT;
    case ACTIVITY_POLLING: return ENDING_OUT_OF_CYCLES;
    case ACTIVITY_RECEIVING:
    case ACTIVITY_SENDING: return thread->endless_loops ? ENDING_FINISHED : ENDING_DEADLOCK;
    default: return ENDING_FINISHED;
    }
}

// The endings are listed from the mildest to the gravest, and the gravest counts.
static Ending find_ending(const Evaluation *run, GArray *lines) {
    Ending ending = ENDING_FINISHED;
    for (int i = 0; i < run->prediction.threads; i++)
        ending = MAX(ending, ending_of(run->threads[i]));
    if (ending != ENDING_DEADLOCK && ending != ENDING_FAULT) return ending;
    for (int i = 0; i < run->prediction.threads; i++) {
        if (ending_of(run->threads[i]) != ending) continue;
        guint line = span_line(run->threads[i]->place);
        g_array_append_val(lines, line);
    }
    return ending;
}

// The manual leaves these cases to the simulator's own search for circles, or to its cap.
static const char *doubt_about(const Thread *thread) {
    if (!thread->endless_loops) return NULL;
    if (thread->activity == ACTIVITY_POLLING) return "an endless thread polls for ever";
    if (thread->activity == ACTIVITY_SENDING && thread->has_received)
        return "an endless thread may be in a circle of senders";
    return NULL;
}

// More room in the queues can only let threads get further. So if the run ends alike with the least
// room and with the most, it ends so on any machine.
static void predict(Evaluation *run) {
    Prediction *prediction = &run->prediction;
    run_until_idle(run);
    if (prediction->objection) return;
    prediction->ending = find_ending(run, prediction->lines);
    run->stretched = true;
    run_until_idle(run);
    if (prediction->objection) return;
    if (find_ending(run, prediction->lines) != prediction->ending)
        prediction->objection = "its ending depends on how much a route holds";
    for (int i = 0; i < prediction->threads && !prediction->objection; i++)
        prediction->objection = doubt_about(run->threads[i]);
}

Evaluation *evaluate_program(const Program *program, const Bench *bench) {
    Arena *arena = arena_new();
    Evaluation *run = ARENA_NEW(arena, Evaluation, 1);
    *run =
        (Evaluation){arena, program, bench, .prediction.lines = arena_array(arena, sizeof(guint))};
    Stmt *whole = ARENA_NEW(arena, Stmt, 1);
    *whole = (Stmt){STMT_BLOCK, .block.body = program->body};
    for (int number = 0; number < bench->width * bench->height; number++) {
        Pe *pe = &run->pes[number];
        *pe = (Pe){number, .channels = ARENA_NEW(arena, ChannelState, program->channel_count)};
        for (int id = 0; id < program->channel_count; id++)
            pe->channels[id].queued = arena_array(arena, sizeof(Wavelet));
        start(new_thread(run, pe, NULL, whole));
    }
    predict(run);
    return run;
}

void evaluation_free(Evaluation *evaluation) { arena_free(evaluation->arena); }

const Prediction *evaluation_prediction(const Evaluation *evaluation) {
    return &evaluation->prediction;
}
