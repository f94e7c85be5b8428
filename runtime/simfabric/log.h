// The log lines and JSON files that users' scripts parse, in the vendor's words.
#pragma once

#include "runtime/simfabric/run.h"

#define STATS_FILE "sim_stats.json"
#define CONFIG_FILE "simconfig.json"

// The vendor's simulator stops once nothing has moved for this long, and counts the wait.
enum { IDLE_CYCLES = 50 };

static inline uint64_t reported_cycles(const Outcome *outcome) {
    return outcome->cycles + (outcome->idle ? IDLE_CYCLES : 0);
}

void log_print(const Outcome *outcome);

typedef struct Stopwatch {
    gint64 started, loaded, stopped; // in microseconds
} Stopwatch;

// Writes both files to the working folder; where that cannot be done, it warns.
void log_write_files(const Run *run, const Image *image, const Stopwatch *watch,
                     Diagnostics *diagnostics);
