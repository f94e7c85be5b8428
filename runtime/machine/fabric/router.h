// A router whose wavelets are moved one by one. Fixed routes need none: see wiring.h.
#pragma once

#include "runtime/machine/fabric/channel.h"

// On a color that carries messages. Each input has a pump, whose `left` is what has yet to pass of
// its message.
typedef struct Messages {
    Pump pumps[PORT_COUNT];
    uint8_t bound_for[PORT_COUNT],
        last_input[PORT_COUNT]; // the output of each input, and the reverse
    Time output_free[PORT_COUNT];
} Messages;

// One color of a router.
typedef struct Lane {
    Pump pump; // its clock is the lane's
    Route route;
    uint8_t position;
    bool suspended;  // by a teardown
    bool paired;     // it or its partner swaps, so they may take from each other's buffers
    uint8_t severed; // outputs on which a teardown has suspended routers that nothing can resume
    int8_t filtered; // the queue that the core's wavelets go to, if it has a filter; else NO_FILTER
    Channel *buffers[END_UNBOUND + 1]; // wavelets that came in as this color; made on first use
    Channel *outputs[PORT_COUNT];      // likewise
    Messages *messages;                // likewise
    uint64_t strays;
} Lane;

enum { NO_FILTER = -1 };

struct Router {
    uint8_t edges;  // the ports that face out of the fabric
    uint8_t shared; // its shared_outputs
    uint32_t held;  // colors that wait for `steady` to move
    Time steady;    // the PE cannot change the route of a wavelet that leaves before this
    Time link_free[PORT_COUNT];
    Lane *lanes[COLOR_COUNT];                                             // made on first use
    uint16_t input_words[2 * FABRIC_QUEUES], output_words[FABRIC_QUEUES]; // the queues' registers
    uint16_t filter_counts[FABRIC_QUEUES];
};

// The outputs on which colors may have to take turns: none under fast timing.
uint8_t shared_outputs(const Machine *machine, const TileType *type);

Router *tile_router(Shard *shard, Tile *tile);
Lane *tile_lane(Shard *shard, Tile *tile, int color);

static inline Lane *tile_find_lane(const Tile *tile, int color) {
    return tile->router ? tile->router->lanes[color] : NULL;
}

static inline Rule lane_rule(const Lane *lane) {
    return lane->suspended ? (Rule){0} : lane->route.rules[lane->position];
}

// After anything that may change where the color's wavelets, or its partner's, come from or go.
void unprime_pumps(const Router *router, int color);

// One run of a router.
typedef struct Routing {
    Shard *shard;
    Tile *tile;
    Router *router;
} Routing;

// A step can be taken before this time.
static inline Time step_limit(const Shard *shard, const Router *router, bool ordered) {
    return ordered ? shard->safe + 1 : MIN(router->steady, shard->horizon);
}

// Has the lane tried again when it can take a step at `time`.
static inline void lane_wait(Shard *shard, Tile *tile, int color, Time time, bool ordered) {
    if (!ordered && time >= tile->router->steady) tile->router->held |= 1U << color;
    tile_wait(shard, tile, lane_actor(color), time);
}

// During a visit to the tile: lets its router go on as far as the PE's threads now allow.
void router_follow_threads(const Shard *shard, Tile *tile);

// Moves what it can on each of these colors.
void router_run(Shard *shard, Tile *tile, uint32_t colors);
void route_messages(const Routing *routing, int color);
Messages *lane_messages(Shard *shard, Lane *lane);

// The registers of queues, routes and switches. A write at `now` holds from the next cycle.
uint16_t routing_read(const Tile *tile, uint16_t address);
void routing_write(Shard *shard, Tile *tile, uint16_t address, uint16_t value, Time now);

// A queue's present color; COLOR_COUNT or more if its register names none.
int queue_color(const Tile *tile, bool output, int queue);

// A wavelet has left the fabric.
void edge_receive(Shard *shard, Tile *tile, Port port, int color, uint32_t data, Time kind);
