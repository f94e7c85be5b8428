// What a shard's threads and routers have done, for history.h. It is a ring of bytes, in which the
// newest overwrite the oldest. Each entry leads back to the one before it in its list: a gang has
// two lists for each slot, of episodes and of bursts, and a router one for each color.
//
// An entry stands for many lanes. How their times differ is its Skew. That is nearly always one
// that has been seen before, and is then shared. So are a burst's Costs.
#pragma once

#include "runtime/machine/state/gang.h"
#include "runtime/machine/state/slices.h"

// Besides the doings of history.h.
enum {
    DOING_BURST = DOING_KINDS,
    DOING_ISSUE, // the cycle in which a task's own transfer starts, and is no longer its burst's
    DOING_HOP,
};

static inline bool is_sliced(int doing) { return doing != DOING_JOINING && doing != DOING_QUEUING; }
static inline int sliced_kind(int doing) { return doing < SPENT_KINDS ? doing : SPENT_COMPUTING; }
static inline int sliced_weight(int doing) { return doing == DOING_ISSUE ? -1 : 1; }

// Of all the bytes ever written to the ring, counted from 1. 0 is nowhere.
typedef uint64_t Position;

typedef struct Entry {
    Lanes lanes;
    Time from;         // of the earliest lane; or when a hop left
    uint32_t span;     // one lane's cycles; for several, the distance back to their Skew
    uint32_t previous; // a distance back; 0 if it is the first
    uint32_t detail;   // a period, an awaited slot, a swap, or the distance back to Costs
    uint16_t instruction;
    uint8_t doing, input, output;
} Entry;

// Two planes of the gang's width, `from` and `until`, less the first lane's `from`. Other lanes are
// zero.
typedef struct Skew {
    int32_t earliest, latest;
    WordPair planes[];
} Skew;

typedef struct Costs {
    uint64_t count;
    Cost costs[];
} Costs;

// A gang's counts of one kind for some cycles of one slice, which have yet to be added to it.
// Adding to a tray takes a plane at a time, and adding to the slices a lane.
typedef struct Tray {
    int32_t from, until; // Times; equal if it is empty
    WordPair *counts;
} Tray;
enum { TRAYS = 8 };

// When an element's thread was free, its wavelet there, its output open, and when it moved.
enum { WHEN_FREE, WHEN_ARRIVED, WHEN_READY, WHEN_MOVED, WHENS };

typedef struct Journal {
    Shard *shard;
    uint64_t start; // a cycle
    char *ring;
    uint64_t size; // a power of two
    Position next;
    Position **gang_lists;   // by gang, then slot: its episodes, and its bursts
    Position **router_lists; // by tile, then color; made on first use
    struct Share *shares;
    Tray (*trays)[SPENT_KINDS][TRAYS]; // by gang
    Slices *slices;                    // of this leg

    // The burst under way
    uint16_t *cost_places; // by instruction: 1 + its place among the costs, or 0
    Costs *costs;

    WordPair (*whens)[WHENS][MOST_LANES]; // for each element of the transfer in hand
    WordPair skew[2 * MOST_LANES];        // for journal_add_lanes
} Journal;

// For a shard that has its gangs.
Journal *journal_new(Shard *shard);
void journal_free(Journal *journal);

// Moves the counts of a leg that is over into the machine's slices.
void journal_gather(Journal *journal);

// NULL if it has been overwritten, or what it refers to may have been.
static inline const Entry *journal_entry(const Journal *journal, Position position) {
    bool kept = position + journal->size - journal->size / 8 > journal->next;
    return kept ? (const Entry *)(journal->ring + (position & (journal->size - 1))) : NULL;
}

static inline const void *journal_bytes(const Journal *journal, Position position) {
    return journal->ring + (position & (journal->size - 1));
}

static inline Position *journal_list(const Journal *journal, const Gang *gang, int slot,
                                     bool bursts) {
    return &journal->gang_lists[gang->index][2 * slot + bursts];
}

// Adds to the burst under way, which the next entry of DOING_BURST ends.
static inline void journal_spend(Journal *journal, uint32_t instruction, uint32_t cycles) {
    uint16_t *place = &journal->cost_places[instruction];
    Costs *costs = journal->costs;
    if (*place) {
        costs->costs[*place - 1].cycles += cycles;
    } else {
        costs->costs[costs->count] = (Cost){instruction, cycles};
        *place = ++costs->count;
    }
}

// These take an entry with its lanes, instruction, doing and details. For several lanes, `from` is
// the first one's time, and `journal->skew` has the planes of their Skew. Their cycles are then the
// caller's to count: in trays, or with the third.
void journal_add_lane(Gang *gang, int slot, Entry entry, Time from, Time until);
const Skew *journal_add_lanes(Gang *gang, int slot, Entry entry, uint64_t hash);
void journal_count_lanes(const Gang *gang, const Entry *entry, const Skew *skew);

// Empties the tray, and gives it the cycles around `time`.
void journal_renew_tray(Gang *gang, int kind, Tray *tray, Time time);

// For a PE that is ordered. The last two do nothing without a journal.
void journal_element(Seat seat, int slot, Entry entry, const Time whens[WHENS]);
void journal_burst(Seat seat, int slot, uint32_t instruction, Time from, uint32_t cycles);
void journal_wait(Seat seat, int slot, uint32_t instruction, int doing, int awaited, Time from,
                  Time until);

// A wavelet that arrived at `arrival` leaves as `color`; or has to wait for one of `links`.
void journal_hop(Journal *journal, const Router *router, int color, Port input, bool swapped,
                 unsigned outputs, Time arrival, Time now);
void journal_link_wait(Journal *journal, const Router *router, unsigned links, Time from,
                       Time until);
