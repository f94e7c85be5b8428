// One HTML page about a run, which needs no other file and no network.
#pragma once

#include "runtime/profile/profile.h"

// The MachineOptions.journal that gives a page its timeline and its critical path.
enum { REPORT_JOURNAL_BYTES = 256 << 20 };

typedef struct ReportSubject {
    const Image *image;
    Machine *machine; // stopped
    const Outcome *outcome;
    const Profile *profile;

    // Both may be NULL.
    const char *const *settings; // that tell this run from others, such as "N=8"; ends with NULL
    const GPtrArray *recordings; // of Recording
} ReportSubject;

bool report_write(const ReportSubject *subject, const char *path, Diagnostics *diagnostics);
