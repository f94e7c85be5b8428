// A router whose wavelets are moved one by one. Fixed routes need none: see wiring.h.
#pragma once

#include "runtime/machine/fabric/channel.h"

// On a color that carries messages.
typedef struct Messages {
    uint8_t left[PORT_COUNT], bound_for[PORT_COUNT]; // of the message that is passing each input
    Time input_free[PORT_COUNT], output_free[PORT_COUNT];
} Messages;

// What a lane did with its last wavelet, if it can simply do the same again: see fanout.h.
typedef struct Fanout {
    Channel *in;       // or NULL
    struct Lane *twin; // the partner, if it takes the same wavelets; else the lane itself
    int count;
    Channel *outs[PORT_COUNT];
} Fanout;

// One color of a router.
typedef struct Lane {
    Time clock; // the earliest cycle for its next wavelet
    Fanout fanout;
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
    Lane *lanes[COLOR_COUNT]; // made on first use
    uint8_t edges;            // the ports that face out of the fabric
    uint8_t shared; // under exact timing, the outputs on which colors may have to take turns
    Time link_free[PORT_COUNT];
    uint16_t input_words[2 * FABRIC_QUEUES], output_words[FABRIC_QUEUES]; // the queues' registers
    uint16_t filter_counts[FABRIC_QUEUES];
};

Router *tile_router(Shard *shard, Tile *tile);
Lane *tile_lane(Shard *shard, Tile *tile, int color);

static inline Lane *tile_find_lane(const Tile *tile, int color) {
    return tile->router ? tile->router->lanes[color] : NULL;
}

static inline Rule lane_rule(const Lane *lane) {
    return lane->suspended ? (Rule){0} : lane->route.rules[lane->position];
}

// After anything that may change where the color's wavelets, or its partner's, come from or go.
static inline void forget_fanouts(const Router *router, int color) {
    for (int swap = 0; swap < 2; swap++)
        if (router->lanes[color ^ swap]) router->lanes[color ^ swap]->fanout.in = NULL;
}

// Moves what it can on each of these colors.
void router_run(Shard *shard, Tile *tile, uint32_t colors);
void route_messages(Shard *shard, Tile *tile, int color, Time limit);
Messages *lane_messages(Shard *shard, Lane *lane);

// The registers of queues, routes and switches. A write at `now` holds from the next cycle.
uint16_t routing_read(const Tile *tile, uint16_t address);
void routing_write(Shard *shard, Tile *tile, uint16_t address, uint16_t value, Time now);

// A queue's present color; COLOR_COUNT or more if its register names none.
int queue_color(const Tile *tile, bool output, int queue);

// A wavelet has left the fabric.
void edge_receive(Shard *shard, Tile *tile, Port port, int color, uint32_t data, Time kind);
