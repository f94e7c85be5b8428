// A channel is a finite queue of wavelets between two actors. It stands for a whole stretch of
// fixed route, with that stretch's latency and capacity.
#pragma once

#include "runtime/machine/state/state.h"

// A slot is a stamp and a wavelet. A full one's stamp is when its wavelet arrives; a free one's,
// when its last was taken. Only routers are sent wavelets whose stamps carry a kind.
#define STAMP_KIND ((Time)3 << KIND_SHIFT)
#define STAMP_CONTROL ((Time)WAVELET_CONTROL << KIND_SHIFT)
#define STAMP_FLIP ((Time)WAVELET_FLIP << KIND_SHIFT)
enum { KIND_SHIFT = 30, MOST_CAPACITY = 128 };

// Which slots of one channel are full. It is as large as an element of a plane.
typedef struct __attribute__((may_alias)) Ring {
    uint8_t head, count, capacity;
    uint8_t taken; // ever, modulo 256
} Ring;

// A unit of those fields, as a plane holds them.
enum { RING_COUNT = 1 << 8 * offsetof(Ring, count), RING_TAKEN = 1 << 8 * offsetof(Ring, taken) };
enum { RING_HEADS = UINT8_MAX, RING_COUNTS = UINT8_MAX * RING_COUNT };

// The slots of one channel, which may lie among those of its gang: a plane of stamps, a plane of
// wavelets, and so on.
typedef struct Slots {
    Ring *ring;
    WordPair *first;
    uint32_t width;
} Slots;

// Where a channel ends: at one color of a router's port, or at one of these.
enum {
    END_UNBOUND = PORT_COUNT, // down the ramp, on a color that no queue has
    END_QUEUE,
};

// Names one of the machine's buffers.
typedef struct ChannelKey {
    uint16_t x, y;
    uint8_t end;    // a Port, END_UNBOUND or END_QUEUE
    uint8_t number; // the color, or the queue
} ChannelKey;

static inline gpointer channel_key_bits(ChannelKey key) {
    return GSIZE_TO_POINTER((uint64_t)1 << 48 | (uint64_t)key.y << 32 | (uint64_t)key.x << 16 |
                            key.end << 8 | key.number);
}

static inline ChannelKey channel_key_from(gconstpointer bits) {
    uint64_t all = GPOINTER_TO_SIZE(bits);
    return (ChannelKey){all >> 16, all >> 32, all >> 8, all};
}

// GLib's own hash of a pointer would drop the row.
static inline guint channel_key_hash(gconstpointer bits) {
    return GPOINTER_TO_SIZE(bits) * 0x9e3779b97f4a7c15 >> 32;
}

// A table by those bits.
static inline GHashTable *channel_table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full(channel_key_hash, NULL, NULL, free_value);
}

// The buffers that a channel joins into one.
typedef struct Path {
    ChannelKey first, last;
    uint8_t capacity, latency;
    uint8_t credit;   // from the taking of a wavelet to the filling of its place
    uint8_t crossing; // 0; or a crossing_of, if its last link is presumed free
} Path;

// Names the crossbar at one end of a channel, if it `rings`.
typedef struct Bell {
    uint32_t rings : 1, color : 5, tile : 26;
} Bell;

// Channels that lead alike from some lanes of one gang to those of another are one of these. The
// slots, the path and the lanes named are the first's.
struct Channel {
    Lanes lanes;      // by their distance from the first
    Channel *next_in; // with the same inlet
    Fork *reader;     // if one empties it
    Inlet *inlet;     // for a queue in this shard
    Actor *writer;    // a Fork, Router, Gang or Feed; NULL in another shard
    uint8_t reader_lane, writer_lane;
    uint8_t watermark; // 0; or the count for which a PE waits, if its own router is the other end

    Path path;
    Bell reader_bell;
    Slots slots;
    Bell writer_bell;
    WordPair storage[]; // the ring and slots, unless they lie in an inlet's planes
};

// One shard's copy of a channel that has an end in another: see schedule/border.h.
typedef struct Border {
    Channel *channel;
    const Ring *ring; // the channel's
    uint32_t id;      // its place among the writer's exports
    uint16_t other;   // the shard
    uint8_t known;    // the count that the other copy will have once it has read its mail
    uint8_t ample;    // the least count for which the writer may soon want to hear of room
    bool introduced;  // the reader knows its path
} Border;

enum { LONGEST_STREAM = 1 << 28 };

// What the host has fed to an edge port, beyond what the channel there holds.
typedef struct Feed {
    Actor actor;
    Channel *channel;
    GArray *wavelets; // of uint32_t
    size_t next;
    Time arrival;
} Feed;

static inline size_t feed_left(const Feed *feed) { return feed->wavelets->len - feed->next; }

static inline Slots channel_slots(const Channel *channel, int nth) {
    Slots slots = channel->slots;
    return (Slots){slots.ring + nth, slots.first + nth, slots.width};
}

// `condition ? a : b`, for a condition that the host would often guess wrongly.
static inline uint32_t either(bool condition, uint32_t a, uint32_t b) {
    return b ^ ((a ^ b) & -(uint32_t)condition);
}

// Counted from the front, through the wavelets and then the free slots.
static inline uint32_t ring_index(Ring ring, uint32_t nth) {
    uint32_t index = ring.head + nth;
    return index >= ring.capacity ? index - ring.capacity : index;
}

// What to add to a ring, as a plane holds it, once so many have been taken.
static inline uint32_t ring_taking(Ring ring, uint32_t count) {
    return ring_index(ring, count) - ring.head + count * (RING_TAKEN - RING_COUNT);
}

// A ring is always stored whole, or the host could not forward it to the next load.
static inline void ring_add(Ring *ring, uint32_t addend) { *(WordPair *)ring += addend; }

static inline WordPair *slot_stamp(Slots slots, uint32_t index) {
    return slots.first + 2 * (size_t)index * slots.width;
}

static inline WordPair *slot_data(Slots slots, uint32_t index) {
    return slot_stamp(slots, index) + slots.width;
}

// One end of a ring, as it goes round the slots.
typedef struct End {
    WordPair *slot, *first, *last;
    size_t width;
} End;

INLINE End end_at(WordPair *first, size_t width, Ring ring, uint32_t nth) {
    return (End){first + 2 * width * ring_index(ring, nth), first,
                 first + 2 * width * (ring.capacity - 1), width};
}

// Returns the slot that it leaves.
INLINE WordPair *end_step(End *end) {
    WordPair *slot = end->slot;
    end->slot = slot == end->last ? end->first : slot + 2 * end->width;
    return slot;
}

// The slot that it will come to after so many steps, which are less than a round.
INLINE const WordPair *end_ahead(End end, size_t steps) {
    if (!steps) return end.slot;
    ptrdiff_t beyond = (ptrdiff_t)(2 * end.width * steps) - (end.last - end.slot);
    return beyond > 0 ? end.first + (beyond - 2 * end.width) : end.last + beyond;
}

static inline bool ring_is_full(Ring ring) { return ring.count == ring.capacity; }

static inline bool ring_is_shallow(const Channel *channel, Ring ring) {
    return ring.capacity != channel->path.capacity;
}

// When its last wavelet was taken, unless it is full; 0 if none has been.
static inline Time slots_last_taken(Slots slots) {
    return *slot_stamp(slots, ring_index(*slots.ring, slots.ring->capacity - 1));
}

// With its kind; NEVER if there is none.
static inline Time slots_front(Slots slots) {
    return either(slots.ring->count, *slot_stamp(slots, slots.ring->head), NEVER);
}

// When the writer can next fill a place; NEVER while it is full.
static inline Time channel_room(const Channel *channel, Slots slots) {
    Ring ring = *slots.ring;
    Time freed = *slot_stamp(slots, ring_index(ring, ring.count));
    return either(ring_is_full(ring), NEVER, freed + channel->path.credit);
}

// Returns whether it was empty.
static inline bool slots_put(Slots slots, Time stamp, uint32_t data) {
    const Ring ring = *slots.ring;
    const uint32_t index = ring_index(ring, ring.count);
    ring_add(slots.ring, RING_COUNT);
    *slot_stamp(slots, index) = stamp;
    *slot_data(slots, index) = data;
    return !ring.count;
}

// Returns whether it was full.
static inline bool slots_take(Slots slots, Time now) {
    const Ring ring = *slots.ring;
    ring_add(slots.ring, ring_taking(ring, 1));
    *slot_stamp(slots, ring.head) = now;
    return ring_is_full(ring);
}
