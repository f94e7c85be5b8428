// The evaluator's search for races. One use comes before another if a chain of wavelets, forks,
// joins and polled stores leads from it to the other. A full queue orders nothing.
#include "tests/oracle/evaluator.h"

typedef struct Reading {
    Moment moment;
    struct Reading *next;
} Reading;

Moment next_moment(Thread *thread) {
    thread->now.time++;
    return thread->now;
}

static bool has_passed(const Thread *thread, Moment moment) {
    return moment.thread == thread->now.thread ||
           moment.time <= thread->now.past->times[moment.thread];
}

void come_after(Thread *thread, Moment moment) {
    if (has_passed(thread, moment)) return;
    Clock *clock = ARENA_NEW(thread->run->arena, Clock, 1);
    for (int i = 0; i < MOST_THREADS; i++)
        clock->times[i] = MAX(thread->now.past->times[i], moment.past->times[i]);
    clock->times[moment.thread] = moment.time;
    thread->now.past = clock;
}

static void require_passed(Thread *thread, Moment moment) {
    if (!has_passed(thread, moment)) predict_finding(thread, "two threads race");
}

// A thread that is alone comes after all that were, and before all that will be.
static History *history_to_keep(Thread *thread, History **history) {
    if (thread->pe->live_threads == 1) return NULL;
    if (!*history) *history = ARENA_NEW(thread->run->arena, History, 1);
    return *history;
}

void note_reading(Thread *thread, History **history) {
    History *kept = history_to_keep(thread, history);
    if (!kept) return;
    if (thread->polls) {
        // The poll might as well have caught the store that this one has replaced.
        if (kept->replaced.thread == kept->written.thread) require_passed(thread, kept->replaced);
        come_after(thread, kept->written);
        return;
    }
    require_passed(thread, kept->written);
    Reading **reading = &kept->readings;
    while (*reading && (*reading)->moment.thread != thread->now.thread) reading = &(*reading)->next;
    if (!*reading) *reading = ARENA_NEW(thread->run->arena, Reading, 1);
    (*reading)->moment = next_moment(thread);
}

void note_writing(Thread *thread, History **history) {
    History *kept = history_to_keep(thread, history);
    if (!kept) return;
    require_passed(thread, kept->written);
    for (const Reading *reading = kept->readings; reading; reading = reading->next)
        require_passed(thread, reading->moment);
    *kept = (History){.written = next_moment(thread), .replaced = kept->written};
}
