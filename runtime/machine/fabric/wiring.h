// Channels are made when their first wavelet is sent. A channel runs on through every router whose
// route is fixed and has one way out, on which it need not take turns. It ends at the first other.
// Such folding changes no time, because every buffer holds more than its wavelets' round trip.
#pragma once

#include "runtime/machine/fabric/behaviour.h"
#include "runtime/machine/state/pe.h"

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

// No channel's ends are further apart than this.
enum { LONGEST_CHANNEL = MOST_CAPACITY / HOP_CAPACITY + 1 };

// Names a link by the port at its end, and who crosses it. Stepped colors count as one.
enum { STEPPED_COLORS = COLOR_COUNT, CROSSERS = 32 };
static inline uint8_t crossing_of(Port port, int color) { return 1 + port * CROSSERS + color; }

// The colors that the tile steps. Nothing lies beyond the edge to check a presumption, so those
// that share a link out of the fabric are among them.
uint32_t stepped_at(const Machine *machine, uint32_t x, uint32_t y);

// Those that the types of both of a link's routers step, if both are in the shard.
uint32_t inner_colors(const Shard *shard, uint32_t x, uint32_t y, Port port);

// The path that is the one buffer; and the same, carried through the router where it now ends.
// False, with no change, if a channel ends there.
Path path_start(const Machine *machine, ChannelKey first);
bool path_extend(const Machine *machine, Path *path);

// The path of one lane of a channel whose writer is in this shard.
Path channel_path(const Channel *channel, int nth);

// These find or make. The tile is in the shard.
Router *shard_router(Shard *shard, uint32_t x, uint32_t y);
Circuit *router_circuit(Shard *shard, Router *router, int color);

// Makes gang->outboxes[color], whose rings may be as shallow as `depth`.
void wire_gang(Gang *gang, int color, uint32_t depth);
// The channel that takes what a PE sends on a color. The first makes none, and the second leaves
// none shallow.
Outlet find_outlet(const Gang *gang, int lane, int color);
Outlet wire_outlet(Gang *gang, int lane, int color);
// From a router, by a port that does not face outwards. NULL if nothing can go that way now.
Channel *wire_circuit(Shard *shard, Router *router, int color, Port port);
// From a router down to a queue of its PE, or to END_UNBOUND.
Channel *wire_ramp(Shard *shard, Router *router, int end, int number);
// The reader's end of a channel that is written by the host, or in another shard.
Channel *wire_reader(Shard *shard, const Path *path, Actor *writer);

void mark_stepped_inlets(Gang *gang);

// A queue's present color; COLOR_COUNT or more if its register names none.
int queue_color(Seat seat, bool output, int queue);
