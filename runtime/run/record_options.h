// The options that record a run.
#pragma once

#include "runtime/record/recorder.h"
#include "runtime/run/run_files.h"

// clang-format off
#define RECORD_TERMS                                                                               \
    {"record", "NAME=FILE", "write frames of a symbol or variable to a .npy, text or raw file",    \
     .repeats = true},                                                                             \
    {"show", "NAME", "print a line for each frame of each PE", .repeats = true},                   \
    {"at", "FILE:LINE", "take a frame each time that a PE reaches this line", .repeats = true},    \
    {"every", "CYCLES", "or take one this often, from cycle 0", .repeats = true},                  \
    {"record-area", "X,Y,W,H", "the PEs to record or show; all by default", .required = false},    \
    {"record-stride", "N", "keep only every Nth frame", .required = false},                        \
    {.name = "field", .help = "write the PEs' tiles as one field, (y*r, x*c)"}
// clang-format on

typedef struct RecordOptions {
    Recorder *recorder;
    GPtrArray *shown; // those of its recordings
    uint64_t digest;  // of the terms on which ranks must agree
} RecordOptions;

// Reads the options, and adds the files that they name to `files`. With `timed`, each keeps its
// cycles. False if the command line is at fault; `*options` is to be cleared even so.
bool record_options_choose(RecordOptions *options, const Arguments *arguments, bool timed,
                           RunFiles *files, Diagnostics *diagnostics);
void record_options_clear(RecordOptions *options);

// For a run that may start from a core: its files may hold the frames before that, so they are not
// to be removed as stale.
void record_options_spare_files(const RecordOptions *options, RunFiles *files);

// Prints the lines that are new.
void record_options_show(const RecordOptions *options);
