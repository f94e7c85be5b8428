// The machine, and its shards. docs/simulator-internals.md explains the design and these bounds:
//
//     safe <= every act that is left        horizon <= cap <= LEG_END
//
// An actor may act at any time before the horizon if nothing unknown could change that act. Any
// other act waits until `safe` reaches it. Every effect on another actor takes at least a cycle.
#pragma once

#include "runtime/machine/code/replan.h"
#include "runtime/machine/observe.h"
#include "runtime/machine/state/agenda.h"
#include "runtime/machine/state/pool.h"

typedef struct Channel Channel;
typedef struct Engine Engine;
typedef struct Fork Fork;
typedef struct Gang Gang;
typedef struct Inlet Inlet;
typedef struct Pe Pe;
typedef struct Router Router;
typedef struct Strip Strip;
typedef struct Team Team;

typedef enum ActorKind { ACTOR_ROUTER, ACTOR_FORK, ACTOR_PE, ACTOR_GANG, ACTOR_FEED } ActorKind;

// The first member of whatever the scheduler runs.
typedef struct Actor {
    struct Actor *next; // in one of the shard's lists
    Time due;           // a gang's next act; or what a PE has last booked for itself
    uint8_t kind;
    bool listed;
} Actor;

// A set of the PEs of one gang.
typedef uint64_t Lanes;
static inline Lanes lane_bit(int lane) { return (Lanes)1 << lane; }
static inline int first_lane(Lanes lanes) { return __builtin_ctzll(lanes); }

// Where a PE is kept: a lane of a gang. `gang` is NULL for a tile without a kernel.
typedef struct Seat {
    Gang *gang;
    int lane;
} Seat;

// The last use of a link that is presumed never to be wanted by two colors at once.
typedef struct Crossing {
    Time latest;
    uint32_t color;
} Crossing;

// What nearly always holds, but cannot be known ahead.
typedef enum Presumption {
    PRESUME_FREE_LINKS = 1,   // a fixed route never wants a link in the same cycle as another color
    PRESUME_DORMANCY = 2,     // an endless thread that has had nothing to do gets nothing
    PRESUME_NO_TEARDOWN = 4,  // comes to a PE that has run ahead of its router
    PRESUME_FIXED_ROUTES = 8, // a kernel rewrites only colors that have to be stepped anyway
    PRESUME_ALL = 15,
    PRESUME_ON_ANY_CORE =
        PRESUME_ALL - PRESUME_FIXED_ROUTES, // whose routes may have been rewritten
} Presumption;

// One for each operand position, and one for a batch's arrivals.
enum { SCRATCH_PLANES = OPERAND_COUNT + 1 };

// A band of rows, run by one host thread.
typedef struct Shard {
    Machine *machine;
    int index; // among all ranks' shards
    uint32_t top, bottom;
    int first_neighbour, neighbours_end; // the shards that a channel can reach, with this one
    Pool pool;

    GPtrArray *gangs;               // in the order in which they are preferred
    GPtrArray *channels;            // all that have an end here
    uint32_t *seats;                // by tile: 0, or 1 + the gang's index * MOST_LANES + the lane
    Router **routers;               // by tile: NULL until a wavelet or a register needs one
    Strip **strips;                 // NULL until one of their stepped colors is used
    WordPair *buffers[COLOR_COUNT]; // of stepped colors, by port, slot and tile; made on first use
    size_t buffer_pitch;            // from each of those planes to the next
    GPtrArray *inner_links;         // the channels that stand for them between runs
    struct Errands *errands;        // of each kind
    Pe **pes;                       // by tile: NULL until it is first ordered
    Pe **roll;                      // those that are due in one cycle
    Crossing *crossings;            // by tile and input port; NULL until one is needed
    GHashTable *feeds;              // channel keys to the Feed there
    GHashTable *listeners;          // edge ports to their wavelets
    GHashTable *faults;             // thread_key to its message
    GArray *exports, *imports;      // the Borders that are written here, and that are read here
    GPtrArray *import_places;       // for each shard, a GArray from ids to places among the imports

    Time safe, horizon, cap;
    Time stride;             // how far the horizon moves at a time
    Agenda ordered;          // routers and PEs, with an act that waits for its time
    Time routed;             // the cycle after the last in which routers had their chance
    Time last_routed;        // the cycle after they last took a wavelet, or one reached them
    GPtrArray *paused_forks; // at the horizon
    uint32_t parked_count;   // of PEs
    bool routing;            // a router is making an act in order
    bool has_run, may_park, may_block;
    bool pes_outgrow_cache, gangs_outgrow_cache; // the host's, so that it pays to prefetch them

    // What is to be run: see schedule/visits.h and schedule/remedies.h
    Actor *ready;                   // forks, PEs and feeds that may be able to run ahead
    Actor *touched;                 // gangs whose `due` is out of date
    Gang *called, **last_called;    // a queue of those that another has given work
    uint64_t *fresh_gangs;          // a bit for each that has work, and waits for its block to open
    uint32_t first_fresh;           // no word of those before this one is set
    uint32_t open_block;            // the last whose gangs may be called
    GPtrArray *stalled;             // has every gang that is paused, or is due at some time
    Time first_due;                 // of those; none is due sooner
    uint64_t visits, scalar_visits; // to gangs and to other actors, since the horizon moved
    int64_t host_time; // the microseconds that it has run; during a run, less the host's clock

    // What it tells the others at the end of a round
    bool has_mail;    // a channel to another shard has been given its first wavelet
    Time paused;      // the earliest time at which a gang has passed the horizon; or NEVER
    bool moved;       // some lane in flow has
    bool stopped;     // by the observer
    bool restless;    // it wants its PEs regrouped
    uint8_t mistaken; // the presumptions that have proved false

    bool interrupted, regroups, busy; // as the last run ended: in any shard

    int rounding; // the host thread's present mode
    KeptPlan *kept_plans;
    WordPair (*scratch)[MOST_LANES]; // SCRATCH_PLANES
    Tally **tallies;                 // by kernel and instruction; NULL unless tallying
    Counter *counters;               // likewise; enough for any kernel, and zero between runs
    struct Journal *journal;         // NULL unless one is kept
} __attribute__((aligned(CACHE_LINE))) Shard;

struct Machine {
    const Image *image;
    const Layout *layout;
    MachineOptions options;
    Program **programs;           // for each kernel
    const Engine *wide, *single;  // for many lanes at once, and for one
    uint32_t control_colors;      // that may carry control wavelets
    uint32_t stepped_colors;      // that some tile may step
    struct Behaviour *behaviours; // of the routers, for each tile type: see fabric/wiring.h

    int shard_count; // over all ranks
    int local_count; // in this process
    Shard *shards;   // those of this process
    uint16_t *shard_of_row;
    Team *team;

    int64_t epoch;      // the cycle that Time counts from
    Time now;           // where the last run ended
    Time restored;      // where the first began
    Time landing;       // the run cannot end before this, for an arrival that its core did not keep
    uint8_t presuming;  // the run takes these for granted, and goes back if it was wrong
    bool scouting;      // it stops short of what its observer heeds: see run_debugged
    bool told;          // the observer has been, in this leg
    double ganged_pace; // 0 unless gangs have been broken up: see schedule/regrouping.c
    double lone_pace;   // 0 unless they are on trial again
    int trials;         // of gangs, since then
    struct Checkpoint *checkpoint; // where it would go back to
    struct Totals *totals;         // the tallies of the legs that are over; or NULL
    struct Slices *slices;         // the same over time, if journals are kept

    GHashTable *heeded_pes; // keys of those that the observer follows everywhere
    GHashTable *fed;        // keys of the edge ports that the host has fed, on any rank
    GHashTable *jammed;     // keys of the full channels that wait on a circle of others
    Outcome outcome;
    GBytes *host_record;
};

// The empty statement keeps the compiler from dropping a function that does nothing else.
INLINE void prefetch(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) __builtin_prefetch((const char *)start + at);
    __asm__ volatile("");
}

static inline uint64_t cycle_of(const Machine *machine, Time time) { return machine->epoch + time; }

// NULL without a kernel.
static inline const Program *type_program(const Machine *machine, const TileType *type) {
    return type->kernel == NO_KERNEL ? NULL : machine->programs[type->kernel];
}

static inline bool shard_owns(const Shard *shard, uint32_t y) {
    return y >= shard->top && y < shard->bottom;
}

// NULL if the row belongs to another rank.
static inline Shard *shard_of_row(const Machine *machine, uint32_t y) {
    unsigned local = machine->shard_of_row[y] - machine->shards[0].index;
    return local < (unsigned)machine->local_count ? &machine->shards[local] : NULL;
}

static inline size_t tile_index(const Shard *shard, uint32_t x, uint32_t y) {
    return (size_t)(y - shard->top) * shard->machine->layout->width + x;
}

static inline Seat seat_at(const Shard *shard, uint32_t x, uint32_t y) {
    uint32_t seat = shard->seats[tile_index(shard, x, y)];
    if (!seat--) return (Seat){0};
    return (Seat){shard->gangs->pdata[seat / MOST_LANES], (int)(seat % MOST_LANES)};
}

static inline void actor_list(Actor **list, Actor *actor) {
    if (actor->listed) return;
    actor->listed = true;
    actor->next = *list;
    *list = actor;
}

static inline Actor *actor_unlist(Actor **list) {
    Actor *actor = *list;
    *list = actor->next;
    actor->listed = false;
    return actor;
}

// With its gangs, whose data is as at reset, and none of whose threads has started.
void shard_init(Shard *shard, Machine *machine, int index, uint32_t top, uint32_t bottom);
void shard_release(Shard *shard);
