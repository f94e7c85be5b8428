#include "runtime/simfabric/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
enum { FIRST_DELAY = G_USEC_PER_SEC, INTERVAL = G_USEC_PER_SEC / 4 };

static void show(void *context, uint64_t cycles) {
    Progress *progress = context;
    gint64 now = g_get_monotonic_time();
    if (!progress->started || now < progress->next_due) return;
    progress->next_due = now + INTERVAL;
    progress->shown = true;
    fprintf(stderr,
            ERASE_LINE "cycle %" PRIu64 " after %d s; Ctrl-C stops the run and keeps its state",
            cycles, (int)((now - progress->started) / G_USEC_PER_SEC));
}

void progress_attach(Progress *progress, MachineOptions *options) {
    if (!isatty(STDERR_FILENO)) return;
    options->progress = show;
    options->progress_context = progress;
}

void progress_start(Progress *progress) {
    gint64 now = g_get_monotonic_time();
    *progress = (Progress){.started = now, .next_due = now + FIRST_DELAY};
}

void progress_erase(Progress *progress) {
    if (progress->shown) fputs(ERASE_LINE, stderr);
    *progress = (Progress){0};
}
