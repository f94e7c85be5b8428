// Channels are made when their first wavelet is sent. A channel runs on through every router whose
// route is fixed and has one way out, on which it need not take turns. It ends at the first other.
// Such folding changes no time, because every buffer holds more than its wavelets' round trip.
#pragma once

#include "runtime/machine/state/pe.h"
#include "runtime/machine/state/router.h"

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

// What can be known in advance about the routers of one tile type.
typedef struct Behaviour {
    uint32_t eager;   // the colors whose acts depend on no order
    uint32_t brisk;   // and those whose acts depend only on when their PE flips
    uint8_t shared;   // the links that several colors may want
    uint8_t presumed; // those of them on which it is presumed that no two do at once
    struct Fold {
        uint8_t folds, color, port;
    } folds[COLOR_COUNT][PORT_COUNT]; // what becomes of all that arrives in each buffer
} Behaviour;

// Sets machine->behaviours. Returns whether they presume anything.
bool find_behaviours(Machine *machine);

// The path that is the one buffer; and the same, carried through the router where it now ends.
// False, with no change, if a channel ends there.
Path path_start(const Machine *machine, ChannelKey first);
bool path_extend(const Machine *machine, Path *path);

// The path of one lane of a channel whose writer is in this shard.
Path channel_path(const Channel *channel, int nth);

// These find or make. The tile is in the shard.
Router *shard_router(Shard *shard, uint32_t x, uint32_t y);
Circuit *router_circuit(Shard *shard, Router *router, int color);
void pair_circuits(Shard *shard, Router *router, int color);

// Lets the inlet's rings have at least so many slots. That may move them.
void inlet_deepen(Inlet *inlet, uint32_t depth);

// Makes gang->outlets[color], whose rings may be as shallow as `depth`.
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

// NULL if none has been made.
Channel *inlet_channel(const Inlet *inlet, int lane);

// The wavelets in the channel that ends at `key`, which is in the shard. `ring` is NULL if none
// does.
Slots slots_at(const Shard *shard, ChannelKey key);

// A queue's present color; COLOR_COUNT or more if its register names none.
int queue_color(Seat seat, bool output, int queue);
