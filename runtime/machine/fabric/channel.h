// A channel is a finite queue of wavelets between two actors. It stands for a whole stretch of
// fixed route, with that stretch's latency and capacity.
#pragma once

#include "runtime/machine/fabric/pump.h"

// A full slot's stamp is when its wavelet reaches the reader; a free one's, when the writer learns
// that it is free. Only routers are sent wavelets whose stamps carry a kind.
typedef struct __attribute__((packed, aligned(4))) Slot {
    Time stamp;
    uint32_t data;
} Slot;
#define STAMP_CONTROL ((Time)1 << 63)
#define STAMP_FLIP ((Time)1 << 62)
#define STAMP_KIND (STAMP_CONTROL | STAMP_FLIP)

// Where a channel ends: at one color of a router's port, or at one of these.
enum {
    END_UNBOUND = PORT_COUNT, // down the ramp, on a color that no queue has
    END_QUEUE,
};

typedef struct ChannelKey {
    uint16_t x, y;
    uint8_t end;    // a Port, END_UNBOUND or END_QUEUE
    uint8_t number; // the color, or the queue
} ChannelKey;

static inline bool key_is_fifo(ChannelKey key) {
    return key.end == END_QUEUE && key.number >= FABRIC_QUEUES;
}

static inline gpointer channel_key_bits(ChannelKey key) {
    return GSIZE_TO_POINTER((uint64_t)1 << 48 | (uint64_t)key.y << 32 | (uint64_t)key.x << 16 |
                            key.end << 8 | key.number);
}

// GLib's own hash of a pointer would drop the row.
static inline guint channel_key_hash(gconstpointer bits) {
    return GPOINTER_TO_SIZE(bits) * 0x9e3779b97f4a7c15 >> 32;
}

// A table by those bits.
static inline GHashTable *channel_table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full(channel_key_hash, NULL, NULL, free_value);
}

enum { MAX_CHANNEL_CAPACITY = 1 << 28 };

// All that is needed to make a channel.
typedef struct Path {
    ChannelKey key;
    uint16_t from_x, from_y;
    uint32_t capacity, latency, credit;
    bool folded; // it passes through routers
} Path;

// An end in another shard: see schedule/border.h.
struct Border {
    Border *next; // among the shard's changed ones
    Channel *channel;
    Path path;
    uint32_t known; // the count that the other copy will have once it has read its mail
    bool restored;  // the reader's copy came from a core, and must be mailed whole
};

// It "waits" with this until it has news to send.
#define BORDER_ACTOR ((Actors)1 << 63)

typedef struct ChannelEnd {
    Actors waits;
    union {
        Tile *tile; // NULL for the host
        Border *border;
    };
} ChannelEnd;

// The first cache line holds all that is needed until a tile has to be woken.
struct Channel {
    uint32_t count, capacity;
    uint32_t head, tail, end; // in bytes, from the first slot
    uint32_t latency, credit;
    bool folded;
    bool remote_writer, remote_reader;
    Pump *sleeper; // waits at whichever end is blocked
    ChannelEnd reader, writer;
    ChannelKey key;
    Slot slots[];
};

static inline void channel_notify(Shard *shard, ChannelEnd *end) {
    Actors actors = end->waits;
    if (!actors) return;
    end->waits = 0;
    if (G_LIKELY(!(actors & BORDER_ACTOR))) {
        tile_wake(shard, end->tile, actors);
        return;
    }
    end->border->next = shard->changed_borders;
    shard->changed_borders = end->border;
}

static inline uint32_t channel_room(const Channel *channel) {
    return channel->capacity - channel->count;
}

// A place in a channel's ring of slots. From the front, and from the back, stamps never decrease.
typedef struct Ring {
    Channel *channel;
    size_t offset;
} Ring;

static inline Ring ring_front(const Channel *channel) {
    return (Ring){(Channel *)channel, channel->head};
}

static inline Ring ring_back(const Channel *channel) {
    return (Ring){(Channel *)channel, channel->tail};
}

static inline Slot *ring_slot(Ring ring) {
    return (Slot *)((char *)ring.channel->slots + ring.offset);
}

// Goes on by at most the capacity.
static inline Ring ring_skip(Ring ring, uint32_t slots) {
    ring.offset += slots * sizeof(Slot);
    if (ring.offset >= ring.channel->end) ring.offset -= ring.channel->end;
    return ring;
}

static inline Slot *ring_ahead(Ring ring, uint32_t slots) {
    return ring_slot(__builtin_constant_p(slots) && !slots ? ring : ring_skip(ring, slots));
}

// Returns the slot that it leaves.
static inline Slot *ring_step(Ring *ring) {
    Slot *slot = ring_slot(*ring);
    ring->offset += sizeof(Slot);
    if ((uint32_t)ring->offset == ring->channel->end) ring->offset = 0;
    return slot;
}

static inline Slot *channel_front(const Channel *channel) { return ring_slot(ring_front(channel)); }
static inline Slot *channel_back(const Channel *channel) { return ring_slot(ring_back(channel)); }

// Counted from the front, through the wavelets and then the free slots.
static inline Slot *channel_slot(const Channel *channel, uint32_t nth) {
    return ring_ahead(ring_front(channel), nth);
}

// The slot that was written last, whether or not it has been read since.
static inline Slot *channel_newest(const Channel *channel) {
    return ring_ahead(ring_back(channel), channel->capacity - 1);
}

// Says, without waking anyone, which slot is the first and how many are full.
static inline void channel_arrange(Channel *channel, uint32_t head, uint32_t count) {
    channel->head = head;
    channel->count = count;
    channel->tail = ring_skip(ring_front(channel), count).offset;
}

// An empty channel whose slots are all free by `now` starts again at its first, which is in cache.
static inline void channel_rewind(Channel *channel, Time now) {
    if (!channel->count && !channel->remote_reader && channel_newest(channel)->stamp <= now)
        channel->head = channel->tail = 0;
}

// These follow the writing or reading of the `count` slots before `ring`, and their new stamps.
static inline void ring_wrote(Shard *shard, Ring ring, uint32_t count) {
    Channel *channel = ring.channel;
    channel->tail = ring.offset;
    channel->count += count;
    // A flip or a control wavelet may not need the outputs that are full.
    if (channel->sleeper)
        pump_release(shard, g_steal_pointer(&channel->sleeper),
                     channel_front(channel)->stamp & STAMP_KIND);
    channel_notify(shard, &channel->reader);
}

static inline void ring_read(Shard *shard, Ring ring, uint32_t count) {
    Channel *channel = ring.channel;
    channel->head = ring.offset;
    channel->count -= count;
    if (channel->sleeper) pump_release(shard, g_steal_pointer(&channel->sleeper), false);
    channel_notify(shard, &channel->writer);
}

static inline void channel_push(Shard *shard, Channel *channel, uint32_t data, Time kind,
                                Time now) {
    Ring ring = ring_back(channel);
    *ring_step(&ring) = (Slot){(now + channel->latency) | kind, data};
    ring_wrote(shard, ring, 1);
}

static inline void channel_pop(Shard *shard, Channel *channel, Time now) {
    Ring ring = ring_front(channel);
    ring_step(&ring)->stamp = now + channel->credit;
    ring_read(shard, ring, 1);
}
