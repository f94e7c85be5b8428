// What a request names in an image: which PEs have it, in what shape, and where to read it.
#pragma once

#include "runtime/machine/probes.h"
#include "runtime/record/recording.h"

typedef struct Subject {
    Tiling *tiling; // of a frame
    GArray *sites;  // of ProbeSite
} Subject;

// The request must be well formed. `*subject` is to be cleared even if this fails.
bool subject_find(Subject *subject, const Image *image, const RecordRequest *request,
                  Diagnostics *diagnostics);
void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)
