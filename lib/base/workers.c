#include "lib/base/workers.h"

#include "lib/base/headroom.h"

#include <locale.h>
#include <stdatomic.h>
#include <string.h>

typedef struct JobQueue {
    Job *job;
    void *context;
    size_t count;
    atomic_size_t next;
    locale_t locale; // the caller's, which a new thread does not inherit
    atomic_bool out_of_memory;
} JobQueue;

typedef struct Worker {
    JobQueue *queue;
    HostThread thread;
    Diagnostics *diagnostics;
    size_t failed; // the index of its job that failed, or the batch's count
} Worker;

// GLib's number parsers make a locale on first use. A thread that waits for another to make it may
// come back with errno set, which they take for an overflow. So make it before there are threads,
// ours or those of a program that embeds us.
__attribute__((constructor)) static void prepare_number_parsers(void) {
    g_ascii_strtoull("0", NULL, 10);
}

// NULL if it cannot be read.
static char *read_setting(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

// Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. No quota is "max" or -1.
static int group_cores(const char *folder, bool unified) {
    g_autofree char *limit = read_setting(folder, unified ? "cpu.max" : "cpu.cfs_quota_us");
    if (!limit) return INT_MAX;
    g_autofree char *own_period = unified ? NULL : read_setting(folder, "cpu.cfs_period_us");
    char *rest = NULL;
    int64_t quota = g_ascii_strtoll(limit, &rest, 10);
    int64_t period = g_ascii_strtoll(own_period ? own_period : rest, NULL, 10);
    return quota > 0 && period > 0 ? (int)MIN((quota - 1) / period + 1, INT_MAX) : INT_MAX;
}

int quota_cores(const char *membership, const char *root) {
    int cores = INT_MAX;
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); // number, controllers and group
        if (g_strv_length(fields) < 3) continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        bool unified = !*controllers;
        if (!unified && !g_strv_contains((const char *const *)controllers, "cpu")) continue;
        // Every ancestor's quota binds. A container may see its own group as the root.
        for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *folder = g_build_filename(root, unified ? "" : "cpu", fields[2], NULL);
            int allowed = group_cores(folder, unified);
            cores = MIN(cores, allowed);
        }
    }
    return cores;
}

int usable_cores(void) {
    cpu_set_t set;
    int cores =
        sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : (int)g_get_num_processors();
    g_autofree char *membership = read_setting("/proc/self", "cgroup");
    int allowed = membership ? quota_cores(membership, "/sys/fs/cgroup") : INT_MAX;
    return MIN(cores, allowed);
}

static void *begin(void *argument) {
    const HostThread *thread = argument;
    if (thread->aside) sched_setaffinity(0, sizeof thread->cores, &thread->cores);
    return thread->function(thread->argument);
}

// The system may put a new thread on its maker's core, and leave both there for many milliseconds
// while another core idles. So it starts on any of the others, and is then free to move.
bool host_thread_start(HostThread *thread, void *(*function)(void *), void *argument) {
    *thread = (HostThread){.function = function, .argument = argument};
    pthread_attr_t attributes;
    if (!headroom_allows_thread() || pthread_attr_init(&attributes)) return false;
    sched_getaffinity(0, sizeof thread->cores, &thread->cores);
    cpu_set_t others = thread->cores;
    CPU_CLR(sched_getcpu(), &others);
    thread->aside =
        CPU_COUNT(&others) && !pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    bool started = !pthread_create(&thread->handle, &attributes, begin, thread);
    pthread_attr_destroy(&attributes);
    return started;
}

static void *work(void *argument) {
    Worker *worker = argument;
    JobQueue *queue = worker->queue;
    uselocale(queue->locale);
    ON_OUT_OF_MEMORY {
        queue->out_of_memory = true;
        queue->next = queue->count;
        return NULL;
    }
    for (size_t index; (index = queue->next++) < queue->count;) {
        if (!queue->job(queue->context, index, worker->diagnostics)) {
            worker->failed = index;
            queue->next = queue->count;
        } else if (worker->diagnostics->text->len) {
            diagnostics_free(worker->diagnostics);
            worker->diagnostics = diagnostics_new();
        }
    }
    return NULL;
}

bool run_jobs(size_t count, int threads, Job *job, void *context, Diagnostics *diagnostics) {
    if (count == 0) return true;
    size_t wanted = MIN(count, (size_t)(threads > 0 ? threads : usable_cores()));
    JobQueue queue = {job, context, count, 0, uselocale(NULL), false};
    g_autofree Worker *workers = g_new(Worker, wanted);
    for (size_t i = 0; i < wanted; i++)
        workers[i] = (Worker){.queue = &queue, .diagnostics = diagnostics_new(), .failed = count};

    size_t started = 1;
    while (started < wanted && host_thread_start(&workers[started].thread, work, &workers[started]))
        started++;
    work(&workers[0]);
    const Worker *first = &workers[0];
    for (size_t i = 1; i < started; i++) {
        host_thread_join(&workers[i].thread);
        if (workers[i].failed < first->failed) first = &workers[i];
    }

    bool succeeded = first->failed == count;
    if (!succeeded) diagnostics_merge(diagnostics, first->diagnostics, NULL);
    for (size_t i = 0; i < wanted; i++) diagnostics_free(workers[i].diagnostics);
    FREE_IF_OUT_OF_MEMORY(workers, g_free);
    if (queue.out_of_memory) out_of_memory();
    return succeeded;
}
