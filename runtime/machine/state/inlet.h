// The input queues of a gang, and the shortcuts by which exchanges pass their rings by.
//
// Between two gangs that do nothing but exchange, a wavelet need not be pushed into a ring. The
// writer leaves each send in its own outbox as a parcel, and the reader pulls it from there. Each
// then stores only to its own planes. Before anything else looks at such a ring, or sends to it,
// it is recalled: it is made as it would have been.
#pragma once

#include "runtime/machine/state/channel.h"

enum { MOST_SHORTCUTS = 4 }; // from one outbox, and into one inlet

// A shortcut, as its reader sees it. The parcels are placed as if they were that gang's planes.
typedef struct ShortcutIn {
    Lanes lanes;
    const WordPair *parcels[2]; // the next to be pulled is first
    struct Outbox *outbox;
    uint8_t width, latency, credit;
} ShortcutIn;

// One input queue of every PE of a gang. While only gangs in flow write to it, its rings may be
// shallow: they have fewer slots than their paths have places, which saves memory and cache. Such a
// ring is deepened before it would be full, or forget a stamp that could hold a wavelet back.
struct Inlet {
    // A lone PE needs only the first cache line.
    Gang *gang;
    Ring *rings;
    WordPair *slots;
    Lanes awaited;     // that have been found empty, and still are
    Lanes dormant;     // that are presumed to stay empty
    Lanes presumed;    // that have a crossing
    Channel *channels; // that end here
    uint8_t halo;      // the wavelets that each exchange takes; 0 before the first
    uint8_t doubt;     // exchanges that have yet to pass before it may have shortcuts
    uint8_t source_count;
    bool crowded; // a writer's exchange waits until some wavelets have been taken
    bool starves; // its gang's exchange
    bool orderly; // its lanes are never in flow
    bool chained; // some lanes wait for it that feed others

    Lanes posted[2]; // with a shortcut, and at least one send to take; and two
    Lanes pulling;   // that have a shortcut, and nothing in their rings
    Lanes pulled;    // by their present shortcuts
    Lanes blurred;   // whose last exchange took from their rings, and not in consecutive cycles
    WordPair *takings[2]; // when the last exchange took its first wavelet, and the one before
    ShortcutIn *sources;  // made on first use

    Lanes stepped;    // whose routers step the declared color
    Channel *inner;   // the first of them that comes from the same gang; or NULL
    uint8_t depth;    // the most slots that a lane may have
    uint8_t capacity; // the most that any has
};

// A shortcut, as its writer sees it.
typedef struct ShortcutOut {
    Inlet *inlet;
    Lanes lanes;  // the reader's
    int8_t shift; // from the writer's lanes to those
    uint8_t credit;
    uint8_t holds; // one whole send, or two
} ShortcutOut;

// What a gang sends on one color. A parcel is a plane of the times at which a send began, and one
// for each of its wavelets.
typedef struct Outbox {
    WordPair *parcels[2]; // the next to be filled is first
    Lanes direct;         // that have a shortcut
    uint8_t halo, room;   // the wavelets in a parcel, and the most that there may be
    uint8_t target_count;
    uint8_t sends;    // by exchanges, modulo 256
    uint16_t respite; // no send has started sooner after the end of an exchange's, or will
    ShortcutOut targets[MOST_SHORTCUTS];
    Channel *channels[]; // for each lane
} Outbox;

static inline Lanes lanes_shifted(Lanes lanes, int shift) {
    return shift < 0 ? lanes >> -shift : lanes << shift;
}

// Whether some of the `readers` are fed by some of the `writers`, of their own gang.
static inline bool inlet_waits_within(const Inlet *inlet, Lanes readers, Lanes writers) {
    const Channel *inner = inlet->inner;
    return inner && (readers >> inner->reader_lane & inner->lanes) << inner->writer_lane & writers;
}

// Lets the rings have at least so many slots. That may move them.
void inlet_deepen(Inlet *inlet, uint32_t depth);

// Turns a lane's ring so that its head is where the model's is, if they are of one size.
void inlet_align(Inlet *inlet, int lane, Ring model);

// Gives a ring to a lane that has been added to one of an inlet's channels.
void inlet_open_lane(Channel *channel, int lane);

// NULL if none has been made.
Channel *inlet_channel(const Inlet *inlet, int lane);

// Readies it for exchanges that take so many wavelets.
void inlet_expect(Inlet *inlet, uint32_t halo);

// The same for a send, and makes what shortcuts it can. Other rings become deep enough for it.
void outbox_review(Gang *gang, Outbox *outbox, uint32_t halo);

enum { EXCHANGES_OF_DOUBT = 8 };

void inlet_end_shortcuts(Inlet *inlet);

static inline void inlet_recall(Inlet *inlet) {
    inlet->doubt = EXCHANGES_OF_DOUBT;
    if (G_UNLIKELY(inlet->source_count)) inlet_end_shortcuts(inlet);
}

// The outbox may be NULL.
static inline void outbox_recall(const Outbox *outbox) {
    while (G_UNLIKELY(outbox && outbox->target_count)) inlet_recall(outbox->targets->inlet);
}
