// The log lines and JSON files that users' scripts parse, in the vendor's words.
#pragma once

#include "runtime/run/run.h"

// The vendor's simulator stops once nothing has moved for this long, and counts the wait.
enum { IDLE_CYCLES = 50 };

static inline uint64_t reported_cycles(const Outcome *outcome) {
    return outcome->cycles + (outcome->idle ? IDLE_CYCLES : 0);
}

void log_print(const Outcome *outcome);

typedef struct Stopwatch {
    gint64 started, loaded, stopped; // in microseconds
} Stopwatch;

// Removes an earlier run's JSON files from the working folder, unless they are among `inputs`.
void log_remove_files(const char *const *inputs);

// Writes them. Nobody asked for them, so failing to is an error only if old ones are left standing.
bool log_write_files(const Run *run, const Image *image, const Stopwatch *watch,
                     Diagnostics *diagnostics);
