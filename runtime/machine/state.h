// The simulator's state. docs/simulator.md explains the design.
//
// A tile's actors are its threads and, in its router, a lane for each color. Each actor has a clock
// and runs until it blocks on a channel. What it does then is the same in any order of running,
// unless it depends on which of two things comes first; such a step is *ordered*, and waits until
// the shard's `safe` time reaches it. Every effect on another actor takes at least a cycle.
#pragma once

#include "runtime/machine/observe.h"
#include "runtime/machine/pool.h"
#include "runtime/machine/races.h"
#include "runtime/machine/schedule/agenda.h"

#define INLINE static inline __attribute__((always_inline))

typedef struct Border Border;
typedef struct Channel Channel;
typedef struct Engine Engine;
typedef struct KeptPlan KeptPlan;
typedef struct Program Program;
typedef struct Pump Pump;
typedef struct Registers Registers;
typedef struct Router Router;
typedef struct Team Team;

enum { FIRST_LANE = 32 };
#define ALL_THREADS ((Actors)UINT32_MAX)
static inline Actors thread_actor(int slot) { return (Actors)1 << slot; }
static inline Actors lane_actor(int color) { return (Actors)1 << (FIRST_LANE + color); }

// Runs the following statement with `bit` as each set bit of `set`, lowest first.
#define FOR_EACH_BIT(bit, set)                                                                     \
    for (uint64_t bit##_rest = (set), bit;                                                         \
         bit##_rest && (bit = __builtin_ctzll(bit##_rest), true); bit##_rest &= bit##_rest - 1)

// A PE and its router. The state of its threads, whose size the Program gives, follows it.
struct Tile {
    Actors ready;           // worth trying
    Actors waiting;         // for time to pass
    const Program *program; // NULL without a kernel
    uint16_t *memory;
    uint32_t memory_words; // the rest read as zero, and are made when first written
    uint32_t order;        // its place in the shard

    // Sets of threads
    uint32_t live, transferring, joining, endless, faulted;

    uint16_t x, y;
    uint8_t rounding;
    bool deferred; // it is in the shard's list
    bool heeded;   // the observer is told of all its instructions
    const TileType *type;
    Router *router;
    Registers *registers;
    Races *races;      // NULL unless the kernel watches for them
    Channel *queues[]; // the ends that the kernel declares
};

// What a run left behind.
typedef struct Census {
    Time last_instruction, last_wavelet;
    uint64_t unread, strays;
    bool busy;       // some actor could go on
    bool unfinished; // some thread that is not endless is live
    bool faulted;
    bool endless_senders; // some endless thread waits to send
} Census;

#define LARGEST_QUOTA ((uint64_t)1 << 40)

enum { PATCH_SIDE = 8, PATCH_TILES = PATCH_SIDE * PATCH_SIDE };

// A band of rows, run by one host thread.
typedef struct Shard {
    Machine *machine;
    int index; // among all ranks' shards
    uint32_t top, bottom, patches_across, patch_count;
    Tile **tiles; // by order; NULL until a PE or a wavelet needs one
    Pool pool;
    KeptPlan *kept_plans; // see pe/replan.h
    Channel *unwired;     // always both empty and full: stands in for an end with no channel yet

    uint64_t *ready_tiles;   // a word for each patch
    uint64_t *ready_patches; // a bit for each patch
    uint32_t first_ready;    // no word of ready_patches before this one is set
    Pump *woken_pumps;

    Time safe;    // everything before this time has happened
    Time horizon; // no actor starts work from here on, which keeps the work in cache
    Time window;  // how far the horizon moves at a time
    Time cap;
    GPtrArray *deferred; // tiles that reached the horizon
    Time first_deferred;
    uint64_t visits, quota; // to tiles, in this round: so far, and when to cut it short
    uint64_t window_visits; // by all shards, since the horizon moved
    bool stopped;           // by the observer
    bool interrupted;       // the last run was, in any shard
    Census census;

    GHashTable *borders; // channels with an end in another shard, by key
    Border *changed_borders;

    GPtrArray *races;      // owns those of its tiles
    GHashTable *faults;    // thread_key to its message
    GHashTable *listeners; // edge port to its wavelets

    Agenda agenda; // actors with an ordered step to take
} __attribute__((aligned(CACHE_LINE))) Shard;

struct Machine {
    const Image *image;
    const Layout *layout;
    MachineOptions options;
    Simd simd;

    Program **programs;      // for each kernel
    uint32_t control_colors; // that may carry control wavelets or flips
    int shard_count;         // over all ranks
    int local_count;         // in this process
    Shard *shards;           // those of this process
    uint16_t *shard_of_row;
    Team *team;

    Time now;           // where the last run ended
    GHashTable *jammed; // keys of the full channels that wait on a circle of others
    Outcome outcome;
    GBytes *host_record;
};

// NULL without a kernel.
static inline const Program *type_program(const Machine *machine, const TileType *type) {
    return type->kernel == NO_KERNEL ? NULL : machine->programs[type->kernel];
}

static inline uint32_t tile_order(const Shard *shard, uint32_t x, uint32_t y) {
    y -= shard->top;
    uint32_t patch = y / PATCH_SIDE * shard->patches_across + x / PATCH_SIDE;
    return patch * PATCH_TILES + y % PATCH_SIDE * PATCH_SIDE + x % PATCH_SIDE;
}

static inline gpointer thread_key(const Tile *tile, int slot) {
    return GSIZE_TO_POINTER((size_t)tile->order * THREAD_COUNT + slot);
}

static inline bool shard_owns(const Shard *shard, uint32_t y) {
    return y >= shard->top && y < shard->bottom;
}

// NULL if the row belongs to another rank.
static inline Shard *shard_of_row(const Machine *machine, uint32_t y) {
    unsigned local = machine->shard_of_row[y] - machine->shards[0].index;
    return local < (unsigned)machine->local_count ? &machine->shards[local] : NULL;
}

static inline Tile *tile_find(const Machine *machine, uint32_t x, uint32_t y) {
    const Shard *shard = shard_of_row(machine, y);
    return shard ? shard->tiles[tile_order(shard, x, y)] : NULL;
}

static inline void tile_wake(Shard *shard, Tile *tile, Actors actors) {
    Actors before = tile->ready;
    tile->ready = before | actors;
    if (before) return;
    uint32_t patch = tile->order / PATCH_TILES;
    uint64_t others = shard->ready_tiles[patch];
    shard->ready_tiles[patch] = others | (uint64_t)1 << tile->order % PATCH_TILES;
    if (G_LIKELY(others)) return;
    shard->ready_patches[patch / 64] |= (uint64_t)1 << patch % 64;
    shard->first_ready = MIN(shard->first_ready, patch / 64);
}

// Has the actors tried again by the time that `time` is safe, or is inside the horizon.
static inline void tile_wait(Shard *shard, Tile *tile, Actors actors, Time time) {
    tile->waiting |= actors;
    if (time >= shard->horizon) {
        shard->first_deferred = MIN(shard->first_deferred, time);
        if (!tile->deferred) g_ptr_array_add(shard->deferred, tile);
        tile->deferred = true;
    } else {
        agenda_add(&shard->agenda, (Appointment){time, tile, actors});
    }
}
