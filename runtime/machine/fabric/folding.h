// Between a channel and the machine's own buffers, which it stands for.
#pragma once

#include "runtime/machine/fabric/wiring.h"

// A wavelet in one of the machine's buffers.
typedef struct Held {
    ChannelKey buffer;
    uint8_t stage; // it is this many buffers further along the channel that starts there
    Time stamp;    // its arrival, and its kind
    uint32_t data;
} Held;

// Appends, oldest first, where each wavelet of one lane of a channel is once all that acts before
// `now` has; with NEVER, where it comes to rest. The channel's writer is in this process.
// Returns the last of their arrivals there.
Time channel_unfold(const Machine *machine, const Channel *channel, int nth, Time now,
                    GArray *held);

// A channel may have forgotten when a wavelet arrived, if that is no later than this: it then holds
// nothing back. `ahead` counts those before it in its buffer.
static inline Time forgettable_until(ChannelKey buffer, int ahead, Time now) {
    return now + (buffer.end == END_QUEUE && ahead);
}

static inline bool same_buffer(ChannelKey a, ChannelKey b) {
    return channel_key_bits(a) == channel_key_bits(b);
}

// The tile that writes into a buffer.
static inline Place writer_of(ChannelKey buffer) {
    Place place = {buffer.x, buffer.y};
    return buffer.end < PORT_C ? place_beyond(place, buffer.end) : place;
}

// The buffer that is emptied into this one, were the route fixed. False if only a PE or the host
// is.
bool buffer_before(const Machine *machine, ChannelKey buffer, ChannelKey *before);

// Restates the wavelet's place from the first buffer of its channel. False if nothing can reach it.
// `starts` is a channel table that saves walking one long route many times.
bool find_channel(const Machine *machine, GHashTable *starts, Held *wavelet);

// Finds or makes the channel that starts at a buffer, whose writer is in the shard.
Outlet wire_writer(Shard *shard, ChannelKey first);

// Makes a channel whose writer is in the shard, and fills it with these, oldest first. A forgotten
// arrival is 0. False if it cannot hold them.
bool channel_fold(Shard *shard, const Held *held, int count);
