// Independent jobs, side by side.
#pragma once

#include "lib/base/diagnostics.h"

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
