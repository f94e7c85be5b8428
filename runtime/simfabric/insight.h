// The options that watch a run. With none of them the machine pays nothing.
#pragma once

#include "runtime/profile/timeline.h"
#include "runtime/simfabric/run_files.h"

// clang-format off
#define INSIGHT_TERMS                                                                              \
    {.name = "profile", .help = "print the hottest source lines and instructions"},                \
    {"profile-out", "FILE", "write the whole profile there", .required = false},                   \
    {"report", "FILE", "write an HTML page of the mesh and its profile", .required = false},       \
    {"trace", "FILE", "write a Chrome trace, for Perfetto", .required = false},                    \
    {"trace-area", "X,Y,W,H", "the PEs to trace; the first 32 x 32 by default", .required = false},\
    {"trace-cycles", "FROM,TO", "the cycles to trace", .required = false}
// clang-format on

typedef struct InsightRequest {
    bool profile, prints_profile;
    const char *profile_path, *report_path, *trace_path; // each may be NULL
    TraceWindow window;                                  // with no width, the first PEs
} InsightRequest;

typedef struct Insight {
    InsightRequest request;
    const GPtrArray *recordings; // for the report; may be NULL
    const char *const *settings; // likewise
    Observer observer;
    const Observer *debugger; // asked first, whether to stop; or NULL
    Timeline *timeline;
    Trace *trace;
    uint64_t began; // the cycle
} Insight;

// Sets in `options` what the machine needs for it. `*insight` must stay where it is.
void insight_init(Insight *insight, const InsightRequest *request, MachineOptions *options);
// The same from the command line, whose files it adds to `files`. False if that is at fault.
bool insight_choose(Insight *insight, const Arguments *arguments, MachineOptions *options,
                    RunFiles *files, Diagnostics *diagnostics);
void insight_add_debugger(Insight *insight, const Observer *debugger, MachineOptions *options);
void insight_clear(Insight *insight);

// Before the run.
bool insight_attach(Insight *insight, const Image *image, Machine *machine,
                    Diagnostics *diagnostics);

// After it: prints and writes what was asked for.
bool insight_finish(Insight *insight, const Image *image, Machine *machine, const Outcome *outcome,
                    Diagnostics *diagnostics);
