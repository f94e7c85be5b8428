// What routers do, and the registers that show and change it.
#pragma once

#include "runtime/machine/fabric/wiring.h"

// Moves all that it can, up to the horizon.
void fork_run(Shard *shard, Fork *fork);
// Lists those that the horizon has passed since they paused.
void forks_resume(Shard *shard);

// Whether a wavelet that the color's rule sends to the core is hidden from it, or filtered out.
bool keeps_out(const Router *router, int color, uint32_t data, bool control);
// Counts it for the filter, and obeys its command. Returns its data as it goes on.
uint32_t pass_through(Shard *shard, Router *router, int color, uint32_t data, bool control,
                      Time now);
void flip_switch(Shard *shard, Router *router, int color, Time now);

// The color's rule or queue has changed, as it will find from that cycle on.
void circuit_changed(Shard *shard, const Router *router, int color, Time from);
// A channel that was empty has a wavelet for a crossbar; or one that was full has room.
void crossbar_fed(Shard *shard, Channel *channel);
void crossbar_drained(Shard *shard, const Channel *channel);

// The registers of queues, routes and switches. A write at `now` holds from the next cycle.
uint16_t queue_word_at_reset(const Program *program, bool output, int word);
uint16_t routing_read(Seat seat, uint16_t address);
void routing_write(Seat seat, uint16_t address, uint16_t value, Time now);

// Wavelets of one kind have left the fabric.
void edge_receive(Shard *shard, Router *router, Port port, int color, const uint32_t *data,
                  uint32_t count, bool control);

// Adds to the stream at an edge port of the shard, to arrive at `arrival`.
void feed_add(Shard *shard, ChannelKey key, const uint32_t *wavelets, size_t count, Time arrival);
void feed_run(Shard *shard, Feed *feed);

// Notes that wavelets were in the last buffer of a path with a crossing, from `arrival` until
// `taken`. The shard is mistaken if another color may have wanted that link meanwhile.
void check_crossing(Shard *shard, ChannelKey last, int crossing, Time arrival, Time taken);
// The same for every wavelet that is still on its way.
void check_crossings_under_way(Shard *shard);

// A channel that was empty will have a wavelet at `time`.
INLINE void channel_wake_reader(Shard *shard, Channel *channel, int nth, Time time) {
    if (channel->inlet)
        inlet_filled(channel->inlet, lane_bit(channel->reader_lane + nth), time);
    else if (channel->reader)
        actor_list(&shard->ready, &channel->reader->actor);
    else if (channel->reader_bell.rings)
        crossbar_fed(shard, channel);
    else
        shard->has_mail |= !shard_owns(shard, channel->path.last.y);
}

// Some lanes of a channel that were full will have room at `time`.
INLINE void channel_wake_writers(Shard *shard, const Channel *channel, Lanes nths, Time time) {
    if (channel->writer_bell.rings)
        crossbar_drained(shard, channel);
    else
        writers_wake(shard, channel, nths, time);
}

// Sends at `now`, into a channel that has room.
INLINE void channel_push(Shard *shard, Channel *channel, int nth, uint32_t data, Time kind,
                         Time now) {
    Time arrival = now + channel->path.latency;
    if (slots_put(channel_slots(channel, nth), arrival | kind, data))
        channel_wake_reader(shard, channel, nth, arrival);
}
