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

enum { MAX_CHANNEL_CAPACITY = 1 << 28 };

// All that is needed to make a channel.
typedef struct Path {
    ChannelKey key;
    uint16_t from_x, from_y;
    uint32_t capacity, latency, credit;
    bool folded; // it passes through routers
} Path;

typedef struct Border Border;

// An end in another shard is a Border, which "waits" with this until it has news to send.
#define BORDER_ACTOR ((Actors)1 << 63)
// Stands for the channel's `sleeper`.
#define PUMP_ACTOR ((Actors)1 << 61)

typedef struct ChannelEnd {
    Actors waits;
    union {
        Tile *tile; // NULL for the host
        Border *border;
    };
} ChannelEnd;

struct Channel {
    uint32_t count, capacity, head, tail;
    uint32_t latency, credit;
    ChannelEnd reader, writer;
    Pump *sleeper; // one end at most has to wait
    ChannelKey key;
    bool folded;
    bool remote_writer, remote_reader;
    Slot slots[];
};

static inline void channel_notify(Shard *shard, Channel *channel, ChannelEnd *end) {
    Actors actors = end->waits;
    if (!actors) return;
    end->waits = 0;
    if (actors & PUMP_ACTOR) {
        pump_wake(shard, channel->sleeper);
        actors -= PUMP_ACTOR;
        if (G_LIKELY(!actors)) return;
    }
    if (G_UNLIKELY(actors & BORDER_ACTOR))
        g_ptr_array_add(shard->changed_borders, end->border);
    else
        tile_wake(shard, end->tile, actors);
}

static inline uint32_t channel_room(const Channel *channel) {
    return channel->capacity - channel->count;
}

static inline uint32_t channel_index(const Channel *channel, uint32_t index, uint32_t further) {
    index += further;
    return index >= channel->capacity ? index - channel->capacity : index;
}

// From the front, and from the back, stamps never decrease: this is the latest up to there.
static inline Time channel_stamp(const Channel *channel, uint32_t index, uint32_t further) {
    return channel->slots[channel_index(channel, index, further)].stamp;
}

// A place among a channel's slots, for loops.
typedef struct Ring {
    Slot *slot, *first, *end;
} Ring;

static inline Ring ring_at(Channel *channel, uint32_t index) {
    return (Ring){channel->slots + index, channel->slots, channel->slots + channel->capacity};
}

// Returns the slot that it leaves.
static inline Slot *ring_step(Ring *ring) {
    Slot *slot = ring->slot++;
    if (ring->slot == ring->end) ring->slot = ring->first;
    return slot;
}

static inline Slot *channel_front(Channel *channel) { return &channel->slots[channel->head]; }
static inline Slot *channel_back(Channel *channel) { return &channel->slots[channel->tail]; }

// An empty channel whose slots are all free by `now` starts again at its first, which is in cache.
static inline void channel_rewind(Channel *channel, Time now) {
    if (!channel->count && !channel->remote_reader &&
        channel_stamp(channel, channel->tail, channel->capacity - 1) <= now)
        channel->head = channel->tail = 0;
}

// These follow the writing or reading of slots, and their new stamps.
static inline void channel_wrote(Shard *shard, Channel *channel, uint32_t count) {
    channel->tail = channel_index(channel, channel->tail, count);
    channel->count += count;
    channel_notify(shard, channel, &channel->reader);
}

static inline void channel_read(Shard *shard, Channel *channel, uint32_t count) {
    channel->head = channel_index(channel, channel->head, count);
    channel->count -= count;
    channel_notify(shard, channel, &channel->writer);
}

static inline void channel_push(Shard *shard, Channel *channel, uint32_t data, Time kind,
                                Time now) {
    *channel_back(channel) = (Slot){(now + channel->latency) | kind, data};
    channel_wrote(shard, channel, 1);
}

static inline void channel_pop(Shard *shard, Channel *channel, Time now) {
    channel_front(channel)->stamp = now + channel->credit;
    channel_read(shard, channel, 1);
}
