// Independent jobs, side by side.
#pragma once

#include "lib/base/diagnostics.h"

#include <pthread.h>
#include <sched.h>

// The cores that this process may run on, within its container's CPU quota.
int usable_cores(void);

// The cores' worth of time, rounded up, that control groups allow; INT_MAX without a quota.
// `membership` is the text of /proc/self/cgroup, and the groups are mounted under `root`.
int quota_cores(const char *membership, const char *root);

// Each job has diagnostics to itself. It returns false after reporting an error.
typedef bool Job(void *context, size_t index, Diagnostics *diagnostics);

// Runs jobs [0, count) on at most `threads` threads (0 for the usable cores), of which the caller's
// is one. Stops soon after a job fails, and reports the failure with the lowest index. The messages
// of jobs that succeed are dropped. If a job runs out of memory, so does the caller.
bool run_jobs(size_t count, int threads, Job *job, void *context, Diagnostics *diagnostics);

typedef struct HostThread {
    pthread_t handle;
    void *(*function)(void *);
    void *argument;
    cpu_set_t cores; // that its maker may use
    bool aside;      // it starts on another than its maker's
} HostThread;

// False if the system has no room for it. It must stay where it is until it has been joined.
bool host_thread_start(HostThread *thread, void *(*function)(void *), void *argument);
static inline void host_thread_join(const HostThread *thread) {
    pthread_join(thread->handle, NULL);
}
