// The options that watch a run: its profile, its report and its trace. With none of them the
// machine pays nothing.
#pragma once

#include "runtime/profile/tracer.h"
#include "runtime/run/run_files.h"

// clang-format off
#define INSTRUMENT_TERMS                                                                              \
    {.name = "profile", .help = "print the hottest source lines and instructions"},                \
    {"profile-out", "FILE", "write the whole profile there", .required = false},                   \
    {"report", "FILE", "write an HTML page of the mesh and its profile", .required = false},       \
    {"trace", "FILE", "write a Chrome trace, for Perfetto", .required = false},                    \
    {"trace-area", "X,Y,W,H", "the PEs to trace; the first 32 x 32 by default", .required = false},\
    {"trace-cycles", "FROM,TO", "the cycles to trace", .required = false}
// clang-format on

typedef struct InstrumentRequest {
    bool profile, prints_profile;
    const char *profile_path, *report_path, *trace_path; // each may be NULL
    TraceWindow window;                                  // with no width, the first PEs
} InstrumentRequest;

typedef struct Instruments {
    InstrumentRequest request;
    const GPtrArray *recordings; // for the report; may be NULL
    const char *const *settings; // likewise
    Observer observer;
    const Observer *debugger; // asked first, whether to stop; or NULL
    Tracer *tracer;
    Trace *trace;
    uint64_t began; // the cycle
} Instruments;

// Sets in `options` what the machine needs for it. `*instruments` must stay where it is.
void instruments_init(Instruments *instruments, const InstrumentRequest *request,
                      MachineOptions *options);
// The same from the command line, whose files it adds to `files`. False if that is at fault.
bool instruments_choose(Instruments *instruments, const Arguments *arguments,
                        MachineOptions *options, RunFiles *files, Diagnostics *diagnostics);
void instruments_add_debugger(Instruments *instruments, const Observer *debugger,
                              MachineOptions *options);
void instruments_clear(Instruments *instruments);

// Before the run.
bool instruments_attach(Instruments *instruments, const Image *image, Machine *machine,
                        Diagnostics *diagnostics);

// After it: prints and writes what was asked for.
bool instruments_finish(Instruments *instruments, const Image *image, Machine *machine,
                        const Outcome *outcome, Diagnostics *diagnostics);

// Reads X,Y,W,H. Leaves `*area` alone if the term is absent.
bool argument_area(const Arguments *arguments, const char *name, Area *area,
                   Diagnostics *diagnostics);
