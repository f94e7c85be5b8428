// One HTML page about a run, which needs no other file and no network.
#pragma once

#include "runtime/profile/profile.h"

typedef struct ReportSubject {
    const Image *image;
    Machine *machine; // stopped
    const Outcome *outcome;
    const Profile *profile;
} ReportSubject;

bool report_write(const ReportSubject *subject, const char *path, Diagnostics *diagnostics);
