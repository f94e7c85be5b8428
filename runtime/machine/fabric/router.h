// What routers do, and the registers that show and change it.
#pragma once

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/state/journal.h"

// Gives the colors that are due their chance in the safe cycle.
void router_step(Shard *shard, Router *router, uint32_t colors);

// Moves all that the other colors can, up to the horizon.
void router_run_ahead(Shard *shard, Router *router);

// After anything that may change where the color's wavelets, or its partner's, come from or go.
void router_forget(Router *router, int color);

// One chance of a color that carries messages. `links` are those used in this cycle. Returns when
// it may next act; NEVER if a channel will wake it.
Time route_messages(Shard *shard, Router *router, int color, Time now, unsigned *links);

// The registers of queues, routes and switches. A write at `now` holds from the next cycle.
uint16_t queue_word_at_reset(const Program *program, bool output, int word);
uint16_t routing_read(Seat seat, uint16_t address);
void routing_write(Seat seat, uint16_t address, uint16_t value, Time now);

// A wavelet has left the fabric.
void edge_receive(Shard *shard, Router *router, Port port, int color, uint32_t data, Time kind);

// Adds to the stream at an edge port of the shard, to arrive at `arrival`.
void feed_add(Shard *shard, ChannelKey key, const uint32_t *wavelets, size_t count, Time arrival);
void feed_run(Shard *shard, Feed *feed);

// Notes that wavelets were in the last buffer of a path with a crossing, from `arrival` until
// `taken`. The shard is mistaken if another color may have wanted that link meanwhile.
void check_crossing(Shard *shard, ChannelKey last, int crossing, Time arrival, Time taken);
// The same for every wavelet that is still on its way.
void check_crossings_under_way(Shard *shard);

// A wavelet has to wait for one of these links. Returns when it may try again.
static inline Time wait_for_link(Shard *shard, Router *router, unsigned links, Time now) {
    router->lost++;
    if (G_UNLIKELY(shard->journal)) journal_link_wait(shard->journal, router, links, now, now + 1);
    return now + 1;
}

// A channel that was empty will have a wavelet at `time`.
INLINE void channel_wake_reader(Shard *shard, const Channel *channel, int nth, Time time) {
    Bell bell = channel->reader_bell;
    if (bell.rings) {
        agenda_book(&shard->ordered, bell.tile, 1U << bell.color, time);
    } else if (channel->reader) {
        Circuit *circuit = channel->reader->circuits[channel->reader_lane];
        if (circuit->source != channel) circuit->source = NULL;
        router_wake(shard, channel->reader, channel->reader_lane, time);
    } else if (channel->inlet) {
        inlet_filled(channel->inlet, lane_bit(channel->reader_lane + nth), time);
    }
}

// A wavelet has been taken at `now` from a channel that was full.
INLINE void channel_wake_writer(Shard *shard, const Channel *channel, int nth, Time now) {
    Bell bell = channel->writer_bell;
    if (bell.rings)
        agenda_book(&shard->ordered, bell.tile, 1U << bell.color, now + channel->path.credit);
    else
        writers_wake(shard, channel, lane_bit(nth), now + channel->path.credit);
}

// Sends at `now`, into a channel that has room.
INLINE void channel_push(Shard *shard, Channel *channel, int nth, uint32_t data, Time kind,
                         Time now) {
    Time arrival = now + channel->path.latency;
    if (slots_put(channel_slots(channel, nth), arrival | kind, data))
        channel_wake_reader(shard, channel, nth, arrival);
}

// A router takes the first wavelet of one of its buffers.
INLINE void channel_pop(Shard *shard, Channel *channel, Time now) {
    if (G_UNLIKELY(channel->path.crossing))
        check_crossing(shard, channel->path.last, channel->path.crossing,
                       slots_front(channel->slots) & ~STAMP_KIND, now);
    if (slots_take(channel->slots, now)) channel_wake_writer(shard, channel, 0, now);
}
