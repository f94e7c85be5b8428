#include "lib/workers.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct Batch {
    Job *job;
    void *context;
    size_t count;
    atomic_size_t next;
    locale_t locale; // the caller's, which a new thread does not inherit
} Batch;

typedef struct Worker {
    Batch *batch;
    pthread_t thread;
    Diagnostics *diagnostics;
    size_t failed; // the index of its job that failed, or the batch's count
} Worker;

// GLib's number parsers make a locale on first use. A thread that waits for another to make it may
// come back with errno set, which they take for an overflow. So make it before there are threads,
// ours or those of a program that embeds us.
__attribute__((constructor)) static void prepare_number_parsers(void) {
    g_ascii_strtoull("0", NULL, 10);
}

int usable_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
    return (int)g_get_num_processors();
}

static void *work(void *argument) {
    Worker *worker = argument;
    Batch *batch = worker->batch;
    uselocale(batch->locale);
    for (size_t index; (index = batch->next++) < batch->count;) {
        if (batch->job(batch->context, index, worker->diagnostics)) {
            g_string_truncate(worker->diagnostics->text, 0);
        } else {
            worker->failed = index;
            batch->next = batch->count;
        }
    }
    return NULL;
}

bool run_jobs(size_t count, int threads, Job *job, void *context, Diagnostics *diagnostics) {
    if (count == 0) return true;
    size_t wanted = MIN(count, (size_t)(threads > 0 ? threads : usable_cores()));
    Batch batch = {job, context, count, 0, uselocale(NULL)};
    g_autofree Worker *workers = g_new(Worker, wanted);
    for (size_t i = 0; i < wanted; i++)
        workers[i] = (Worker){.batch = &batch, .diagnostics = diagnostics_new(), .failed = count};

    size_t started = 1;
    while (started < wanted &&
           !pthread_create(&workers[started].thread, NULL, work, &workers[started]))
        started++;
    work(&workers[0]);
    const Worker *first = &workers[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].failed < first->failed) first = &workers[i];
    }

    if (first->failed < count) {
        g_string_append(diagnostics->text, first->diagnostics->text->str);
        diagnostics->errors += first->diagnostics->errors;
    }
    bool succeeded = first->failed == count;
    for (size_t i = 0; i < wanted; i++) diagnostics_free(workers[i].diagnostics);
    return succeeded;
}
