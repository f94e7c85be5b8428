// The routers that keep to the order of time. Their control is bit-sliced: a flag is a word with a
// bit for each of a strip's 64 tiles, and a bundle of 8 colors' words is one host vector. The
// wavelets lie in planes, with a lane for each tile.
#pragma once

#include "runtime/machine/state/pe.h"
#include "runtime/machine/state/router.h"

// A wavelet on its way is filed under its cycle of arrival, modulo this.
enum { FLIGHT_CYCLES = 4 };

typedef Tiles Bundle[BUNDLE_COLORS] __attribute__((aligned(CACHE_LINE)));

// The buffer of one color at one input is a ring, whose slots are planes. It has the wavelets that
// are on their way too. An outer port's has only a copy of the first. A cursor is a slot for each
// tile: the first, unless the tile is in one of these.
typedef struct Cursor {
    Tiles second, third;
} Cursor;
_Static_assert(HOP_CAPACITY == 3, "a cursor has three places");

static inline int cursor_at(Cursor cursor, int lane) {
    return (int)(cursor.second >> lane & 1) + 2 * (int)(cursor.third >> lane & 1);
}

static inline Tiles cursor_tiles(Cursor cursor, int slot) {
    return slot == 2 ? cursor.third : slot ? cursor.second : ~(cursor.second | cursor.third);
}

static inline void cursor_advance(Cursor *cursor, Tiles tiles) {
    *cursor = (Cursor){(cursor->second & ~tiles) | (cursor_tiles(*cursor, 0) & tiles),
                       (cursor->third & ~tiles) | (cursor->second & tiles)};
}

// A link is inner if the routers at both ends are in one shard and step the color. Any other port
// is outer, and goes through a channel. This is where a color meets those of one port.
typedef struct Gate {
    WordPair times[STRIP_TILES]; // when each front wavelet arrives, or each has room
    Channel *channels[STRIP_TILES];
} Gate;

// Counts up to HOP_CAPACITY. Level i has the tiles whose count is more than i.
typedef Bundle Levels[HOP_CAPACITY];

typedef struct Intake {
    Bundle selected; // by the present rule
    Bundle outer;
    Levels held;                    // that have arrived
    Bundle arriving[FLIGHT_CYCLES]; // over inner links
    Bundle coming;                  // an outer port's front has yet to arrive
    Cursor heads[BUNDLE_COLORS];
    Bundle controls[HOP_CAPACITY]; // the slots that have control wavelets
    Gate *gates[BUNDLE_COLORS];
} Intake;

typedef struct OutputPort {
    Bundle selected;
    Bundle outer;
    Bundle blocked; // outer, and without room when it was last looked at; or else not wired
    Levels used;    // of the places beyond an inner link
    Cursor tails[BUNDLE_COLORS]; // of those
    Bundle was_full;             // at the start of the cycle `freed`
    Bundle unwired;
    Bundle watched; // inner links that fixed colors are presumed to find free
    Gate *gates[BUNDLE_COLORS];
} OutputPort;

// For the tiles on which a color carries messages. Each array is by input, and each bundle here is
// by output.
typedef struct Sorting {
    Bundle bound[PORT_COUNT];               // from when a message's header has been read
    Bundle rotation[PORT_COUNT];            // as a crossbar's
    WordPair left[PORT_COUNT][STRIP_TILES]; // of the message's wavelets, likewise
    Tiles read[PORT_COUNT];                 // the header
    Tiles within[PORT_COUNT];               // it has passed, and some of the payload has not
} Sorting;

enum { SINK_WORDS = 64, SINK_DIGITS = 4 };

// A bundle of colors in a strip's routers.
typedef struct Crossbar {
    uint8_t first; // color
    uint8_t busy;  // the inputs that have any wavelet
    // Sets of its colors that have some of these, so that the rest need not be looked at
    uint8_t routing, swapping, merging, sorted, marked, filtering, watching;
    uint8_t coming[PORT_COUNT], blocked[PORT_COUNT];
    Time freed[PORT_C];
    Time booked[FLIGHT_CYCLES]; // the last cycles for which its neighbours have booked it
    // Beyond a port, its tiles' neighbours are `shift` further on, in a pair of strips.
    uint8_t shifts[PORT_C];
    struct Crossbar *beyond[PORT_C][2]; // NULL until they have had dealings
    uint32_t tile;                      // its strip's first
    WordPair *buffers[BUNDLE_COLORS];   // see buffers_of
    Sorting *sortings[BUNDLE_COLORS];

    Bundle ruled; // not suspended, and not for messages
    Bundle flips; // are at the front of the PE's own buffer
    Bundle swaps, merges, messages, filtered;
    Bundle rotation[PORT_COUNT]; // for each port, the tiles whose next turn is after it
    Bundle sinking[SINK_RANKS];  // whose queues are the strip's sinks
    Intake in[PORT_COUNT];
    OutputPort out[PORT_COUNT];
} Crossbar;

// A set of binary counts, the lowest digit first.
typedef Tiles Counts[SINK_DIGITS];

// A PE that only waits for long receives is parked, and those become sinks, ranked by age. They are
// timed here, with the routers. Their wavelets are logged, for the PE to put away in bulk.
typedef struct Sink {
    Tiles descending[FLIGHT_CYCLES];
    Counts waiting,
        used;        // that have arrived and not been taken; and those with the ones on the way
    Tiles shallow;   // whose queues have 4 places, not 8
    Tiles took;      // in the last cycle
    Tiles closing;   // whose last wavelets have been logged; the PE is called as those are taken
    uint32_t duties; // of the crossbars that may feed it
    // The PE is called when the first reaches the second.
    _Alignas(CACHE_LINE) WordPair logged[STRIP_TILES], limits[STRIP_TILES];
    WordPair clocks[STRIP_TILES];         // of those that did not take
    WordPair first_arrivals[STRIP_TILES]; // of the logs, as they were parked
    // For tallies: the cycles lost to older receives; and those of them before the last take.
    WordPair lost[STRIP_TILES], lost_to_log[STRIP_TILES];
    uint32_t logs[STRIP_TILES][SINK_WORDS + 2]; // each starts in another set of the host's cache
} Sink;

// See fabric/errands.h.
typedef struct Errand {
    Channel *const *channel; // in a gate
    Crossbar *crossbar;
    uint32_t tile, data;
    uint8_t nth, port;
    bool control;
} Errand;

typedef enum ErrandKind { ERRAND_DELIVER, ERRAND_COLLECT, ERRAND_KINDS } ErrandKind;
enum { MOST_ERRANDS = 384 };

typedef struct Errands {
    uint32_t count;
    Errand list[MOST_ERRANDS];
} Errands;

struct Strip {
    uint32_t first;               // tile
    Crossbar *crossbars[BUNDLES]; // made on first use
    Sink *sinks[SINK_RANKS];      // likewise, and in order
    Tiles edges[PORT_C];
    _Alignas(CACHE_LINE) uint32_t xs[STRIP_TILES], ys[STRIP_TILES];
};

static inline Tiles sink_is_full(const Sink *sink) {
    return sink->used[3] | (sink->used[2] & sink->shallow);
}

static inline void put_bit(Tiles *set, int lane, bool member) {
    *set = (*set & ~((Tiles)1 << lane)) | (Tiles)member << lane;
}

// From a tile to its neighbour.
static inline int port_offset(const Shard *shard, Port port) {
    int step = port < PORT_U ? 1 : (int)shard->machine->layout->width;
    return port == PORT_R || port == PORT_U ? step : -step;
}

// The planes of a strip's buffers.
typedef struct Buffers {
    WordPair *first;
    size_t pitch; // from one slot to the next
} Buffers;

// With a journal, the ports from PORT_COUNT on have the wavelets' arrivals in place of their data.
// A link's wavelets lie at the tile that sent them, since only a store need be aligned to be quick.
static inline Buffers buffers_beyond(const Shard *shard, const Crossbar *crossbar, int nth,
                                     int port) {
    return (Buffers){crossbar->buffers[nth] + (size_t)port * HOP_CAPACITY * shard->buffer_pitch,
                     shard->buffer_pitch};
}

static inline Buffers buffers_of(const Shard *shard, const Crossbar *crossbar, int nth, int input) {
    Port port = input % PORT_COUNT;
    if (port == PORT_C) return buffers_beyond(shard, crossbar, nth, input);
    Buffers buffers = buffers_beyond(shard, crossbar, nth, input - port + (port ^ 1));
    buffers.first += port_offset(shard, port);
    return buffers;
}

static inline WordPair *buffer_slot(Buffers buffers, Cursor cursor, int lane) {
    return buffers.first + cursor_at(cursor, lane) * buffers.pitch + lane;
}

static inline WordPair *front_slot(const Shard *shard, const Crossbar *crossbar, int nth, int input,
                                   int lane) {
    return buffer_slot(buffers_of(shard, crossbar, nth, input),
                       crossbar->in[input % PORT_COUNT].heads[nth], lane);
}

static inline Tiles *front_controls(Intake *intake, int nth, int lane) {
    return &intake->controls[cursor_at(intake->heads[nth], lane)][nth];
}

static inline void drop_fronts(Crossbar *crossbar, int nth, Port port, Tiles tiles) {
    Intake *intake = &crossbar->in[port];
    for (int slot = 0; G_UNLIKELY(crossbar->marked) && slot < HOP_CAPACITY; slot++)
        intake->controls[slot][nth] &= ~(tiles & cursor_tiles(intake->heads[nth], slot));
    cursor_advance(&intake->heads[nth], tiles);
}
