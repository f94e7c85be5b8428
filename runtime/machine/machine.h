// The simulator: a mesh of PEs, loaded from an image and run.
//
// Any call may run out of memory: see lib/base/headroom.h. If it was running, refitting or feeding
// the machine, that can then only be freed.
#pragma once

#include "lib/base/arguments.h"
#include "lib/formats/image.h"

#include <signal.h>

typedef struct Machine Machine;

// The processes that share one machine, each holding a band of its rows. They all make the same
// calls in the same order, and rank 0 gives the explanation and writes the core.
typedef struct Cluster {
    int rank, ranks;
    // Sends sent[r] to each rank r in [first, end), and replaces received[r] with what that rank
    // sent here.
    void (*exchange)(int first, int end, GByteArray *const *sent, GByteArray **received);
    // Replaces each value with the least that any rank gave for it.
    void (*least)(uint32_t *values, int count);
    // Ends all ranks, for one that cannot go on with them.
    void (*abandon)(const char *why);
} Cluster;

static inline bool cluster_leads(const Cluster *cluster) { return !cluster || cluster->rank == 0; }

// Every rank's `own`, by rank.
GPtrArray *cluster_share(const Cluster *cluster, GByteArray *own);

// Whether a step succeeded on every rank. The others learn a failed rank's messages. `cluster` may
// be NULL.
bool cluster_agrees(const Cluster *cluster, bool succeeded, Diagnostics *diagnostics);

// The host's vector instructions, best first.
typedef enum Simd { SIMD_AVX512, SIMD_AVX2, SIMD_NONE } Simd;

enum { MOST_HOST_THREADS = 256 };

typedef struct MachineOptions {
    int threads;      // at most; 0 for the usable cores
    bool tallies;     // count where the cycles go: see observe.h
    uint64_t journal; // with those: about this many bytes for what happens when; see history.h

    // Both optional. The run stops soon after `*interrupted` is set; `progress` is called often.
    const volatile sig_atomic_t *interrupted;
    void (*progress)(void *context, uint64_t cycles);
    void *progress_context;

    const Cluster *cluster;          // NULL for one process
    const struct Observer *observer; // see observe.h; may be NULL
    const GPtrArray *probes;         // of Probe, see probes.h; may be NULL

    // For tests, which hold the results equal.
    Simd simd;        // the most to use of what the host has
    bool all_threads; // use `threads` even where they cannot pay
    bool restless;    // break gangs up and form them again, whatever that costs
} MachineOptions;

typedef enum Ending {
    ENDING_FINISHED, // every thread has finished or is endless
    ENDING_DEADLOCK,
    ENDING_OUT_OF_CYCLES,
    ENDING_FAULT,
    ENDING_INTERRUPTED, // by the flag or by an observer; it can be run on
} Ending;

typedef struct Outcome {
    Ending ending;
    bool idle;                 // nothing was left that could move
    uint64_t cycles;           // the clock at the end, counted from reset
    uint64_t last_instruction; // the cycle after the last one was executed
    uint64_t last_wavelet;     // the cycle after the last one landed
    uint64_t unread_wavelets;  // left in queues and routers
    uint64_t stray_wavelets;   // left the fabric where no host stream listened
    uint64_t programmed_pes;   // that have a kernel
    int threads, ranks;        // that did the work
} Outcome;

#define NO_CYCLE_CAP UINT64_MAX

// The image must outlive the machine. Returns NULL if it is damaged.
Machine *machine_new(const Image *image, const MachineOptions *options, Diagnostics *diagnostics);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

// Changes what watches a machine that has stopped at no observer's wish: its tallies, which start
// afresh, its observer and its probes. The other options must be as they were.
void machine_refit(Machine *machine, const MachineOptions *options);

// Runs, or runs on, for at most `cycles` more.
Outcome machine_run(Machine *machine, uint64_t cycles);

// Appends what the user should know of the last run: faults, stuck or unfinished threads, and
// unread or stray wavelets. Nothing, after a clean one.
void machine_explain(Machine *machine, GString *out);

// Writes a core, which can be loaded and run on.
bool machine_save(Machine *machine, const char *path, Diagnostics *diagnostics);

// Bytes that mean nothing to the machine, and that a core keeps for the host: see
// runtime/data/host_state.h. NULL in an image, and in a core of release 0.1. Setting takes them.
GBytes *machine_host_record(const Machine *machine);
void machine_set_host_record(Machine *machine, GBytes *record);

// Words of the PE at (x, y), which has a kernel; all in memory, or all among the mapped registers.
void machine_read(Machine *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                  uint16_t *words);
void machine_write(Machine *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                   const uint16_t *words);

// Host streams: one color of a port that faces out of the fabric.
typedef struct EdgePort {
    uint32_t x, y;
    Port port;
    uint8_t color;
} EdgePort;

// Both refuse a port that does not face outwards. Fed wavelets enter one a cycle, as room allows,
// after any fed before. A core keeps those that have not entered yet, but not the listeners.
bool machine_feed(Machine *machine, EdgePort port, const uint32_t *wavelets, size_t count,
                  Diagnostics *diagnostics);
bool machine_listen(Machine *machine, EdgePort port, Diagnostics *diagnostics);
// Appends the data wavelets (uint32_t) that have left by a listened port since the last call.
void machine_collect(Machine *machine, EdgePort port, GArray *wavelets);
