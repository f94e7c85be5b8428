// The options that record a run.
#pragma once

#include "runtime/record/recorder.h"
#include "runtime/simfabric/run_files.h"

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

typedef struct Recordings {
    Recorder *recorder;
    GPtrArray *shown; // those of its recordings
    uint64_t digest;  // of the terms on which ranks must agree
} Recordings;

// Reads the options, and adds the files that they name to `files`. With `timed`, each keeps its
// cycles. False if the command line is at fault; `*recordings` is to be cleared even so.
bool recordings_choose(Recordings *recordings, const Arguments *arguments, bool timed,
                       RunFiles *files, Diagnostics *diagnostics);
void recordings_clear(Recordings *recordings);

// For a run that may start from a core: its files may hold the frames before that, so they are not
// to be removed as stale.
void recordings_spare_files(const Recordings *recordings, RunFiles *files);

// Prints the lines that are new.
void recordings_show(const Recordings *recordings);

// Reads X,Y,W,H. Leaves `*area` alone if the term is absent.
bool argument_area(const Arguments *arguments, const char *name, Area *area,
                   Diagnostics *diagnostics);
bool parse_numbers(const char *text, uint64_t *const *numbers, guint count);
