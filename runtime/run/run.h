// One run of a machine from the command line. simfabric and `tungsten run` share these options, so
// one that is added here reaches both, and through simfabric the make flow.
#pragma once

#include "runtime/data/host_state.h"
#include "runtime/run/instruments.h"
#include "runtime/run/record_options.h"

// clang-format off
#define RUN_TERMS                                                                                  \
    {"core", "FILE", "where to put the final state, which can be run on", .required = false},      \
    {"cycles", "N", "stop after this many cycles; no cap by default", .required = false},          \
    {"timing", "fast|exact", "both name the one timing, which is exact", .required = false},       \
    {"threads", "N", "use at most this many; the usable cores by default", .required = false},     \
    {"allow", "deadlock", "report a deadlock, but exit with 0", .required = false},                \
    {"feed", "X,Y,PORT,COLOR:FILE", "send the file's wavelets in at an edge", .repeats = true},    \
    {"collect", "X,Y,PORT,COLOR:FILE", "keep the wavelets that leave there", .repeats = true},   \
    {.name = "alone", .help = "under a parallel launcher: this copy has a run of its own"},        \
    INSTRUMENT_TERMS, RECORD_TERMS
// clang-format on

typedef struct ProgressLine {
    gint64 started, next_due; // in microseconds
    bool shown;
} ProgressLine;

typedef struct Run {
    const Arguments *arguments;
    MachineOptions options; // for machine_new
    uint64_t cap;
    bool allow_deadlock;
    GArray *feeds, *collects; // of HostStream
    ProgressLine progress;
    Instruments instruments;
    RecordOptions recording;

    RunFiles files; // a command adds its own

    // After run_attach
    HostState *host;
    uint64_t fed_digest;

    Outcome outcome; // after run_go
} Run;

// NULL if the command line is at fault. SIGPIPE is held back until run_free, so that a reader who
// stops early, as `head` does, cannot leave an earlier run's files in place of this one's.
Run *run_new(const Arguments *arguments, Diagnostics *diagnostics);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

// Of the terms on which the ranks of a run must agree.
uint64_t run_digest(const Run *run);

// Checks that the outputs can be written, and connects the host streams and what watches the run.
bool run_attach(Run *run, const Image *image, Machine *machine, HostState *host,
                Diagnostics *diagnostics);

// Runs to the end, the cap or a signal, showing progress on a terminal, and what `show` asks for.
void run_go(Run *run);

// Explains how the run ended, and writes the files that the options ask for.
ExitStatus run_finish(Run *run, const Image *image, Machine *machine, Diagnostics *diagnostics);

// For refused input: removes the outputs of earlier runs.
ExitStatus run_refuse(const Run *run);
