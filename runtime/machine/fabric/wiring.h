// Channels are made when their first wavelet is sent. A channel runs on through every router whose
// route is fixed and has one way out, on which it need not take turns. It ends at the first other.
#pragma once

#include "runtime/machine/fabric/router.h"

typedef struct Place {
    int x, y;
} Place;

static inline Place place_beyond(Place place, Port port) {
    return (Place){place.x + (port == PORT_R) - (port == PORT_L),
                   place.y + (port == PORT_U) - (port == PORT_D)};
}

static inline Port opposite_port(Port port) { return port ^ 1; }

static inline bool layout_holds(const Layout *layout, Place place) {
    return place.x >= (int)layout->left && place.x < (int)layout->width &&
           place.y >= (int)layout->top && place.y < (int)layout->height;
}

static inline bool faces_outwards(const Layout *layout, int x, int y, Port port) {
    return !layout_holds(layout, place_beyond((Place){x, y}, port));
}

// The channel that ends at `key` in this shard, or that leaves it for there; or NULL.
Channel *channel_find(Shard *shard, ChannelKey key);

// Finds or makes the channel. At least one of its ends is in this shard.
Channel *channel_open(Shard *shard, const Path *path);
Path channel_path(const Channel *channel);

// Makes a channel that takes the place of any with its key.
Channel *channel_new(Shard *shard, const Path *path);

// Each gives the shard's unwired channel if nothing can be sent that way now.
Channel *wire_output(Shard *shard, Tile *tile, int queue);
Channel *wire_lane(Shard *shard, Tile *tile, int color, Port port);
