// The making of crossbars, and their dealings with channels and circuits.
#pragma once

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/state/strip.h"

Crossbar *crossbar_new(Shard *shard, uint32_t tile, int color);

// Finds or makes the one that has the tile's color.
INLINE Crossbar *crossbar_at(Shard *shard, uint32_t tile, int color) {
    const Strip *strip = shard->strips[tile / STRIP_TILES];
    Crossbar *crossbar = G_LIKELY(strip) ? strip->crossbars[(unsigned)color / BUNDLE_COLORS] : NULL;
    return G_LIKELY(crossbar) ? crossbar : crossbar_new(shard, tile, color);
}

static inline Router *strip_router(Shard *shard, const Strip *strip, int lane) {
    return shard->routers[strip->first + lane]
               ?: shard_router(shard, strip->xs[lane], strip->ys[lane]);
}

// NULL if it is as at reset.
static inline Circuit *strip_circuit(const Shard *shard, const Strip *strip, int lane, int color) {
    const Router *router = shard->routers[strip->first + lane];
    return router ? router->circuits[color] : NULL;
}

// Those that are in the shard and the fabric.
Tiles strip_tiles(const Shard *shard, const Strip *strip);

// Takes in all the rules of its circuits.
void crossbar_load(Shard *shard, const Strip *strip, Crossbar *crossbar);

// Finds the channel behind an outer output.
void output_wire(Shard *shard, uint32_t tile, int color, Port port);

// These note the front of an outer input's channel, or the room in an output's, and book the color
// for when that comes.
INLINE void intake_look(Shard *shard, Crossbar *crossbar, uint32_t tile, int nth, Port port,
                        Slots slots) {
    if (!slots.ring->count) return;
    Intake *intake = &crossbar->in[port];
    int lane = tile % STRIP_TILES;
    Time stamp = *slot_stamp(slots, slots.ring->head), arrival = stamp & ~STAMP_KIND;
    *front_slot(shard, crossbar, nth, port, lane) = *slot_data(slots, slots.ring->head);
    if (G_UNLIKELY(stamp & STAMP_FLIP)) crossbar->flips[nth] |= tile_bit(tile);
    if (G_UNLIKELY(stamp & STAMP_CONTROL)) {
        *front_controls(intake, nth, lane) |= tile_bit(tile);
        crossbar->marked |= 1 << nth;
    }
    intake->gates[nth]->times[lane] = arrival;
    intake->coming[nth] |= tile_bit(tile);
    crossbar->coming[port] |= 1 << nth;
    agenda_book(&shard->ordered, tile, crossbar->first + nth, MAX(arrival, shard->routed));
}

INLINE void output_block(Shard *shard, Crossbar *crossbar, uint32_t tile, int nth, Port port,
                         Time room) {
    crossbar->out[port].gates[nth]->times[tile % STRIP_TILES] = room;
    crossbar->out[port].blocked[nth] |= tile_bit(tile);
    crossbar->blocked[port] |= 1 << nth;
    agenda_book(&shard->ordered, tile, crossbar->first + nth, MAX(room, shard->routed));
}

INLINE void output_look(Shard *shard, Crossbar *crossbar, uint32_t tile, int nth, Port port) {
    const Channel *channel = crossbar->out[port].gates[nth]->channels[tile % STRIP_TILES];
    output_block(shard, crossbar, tile, nth, port,
                 channel ? channel_room(channel, channel->slots) : NEVER);
}

// Between runs, the wavelets on inner links are in channels, and the turns are in circuits.
void crossbars_open(Shard *shard);
void crossbars_close(Shard *shard);
