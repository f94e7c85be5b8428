// A router, as it is configured, inspected and stored. Those that only pass a color on one way need
// none: see fabric/wiring.h.
#pragma once

#include "runtime/machine/state/channel.h"

// On a color that carries messages.
typedef struct Messages {
    uint8_t left[PORT_COUNT];       // of each input's payload
    uint8_t bound_for[PORT_COUNT];  // the output of each input, while some is left
    uint8_t next_input[PORT_COUNT]; // where each output's rotation starts
    uint8_t owned;                  // the outputs that a payload has yet to pass
} Messages;

enum { NO_FILTER = -1, LINKS = (1 << PORT_C) - 1 };

// One color of a router. During a run, its crossbar has `messages` and `next_input`.
typedef struct Circuit {
    Channel *buffers[END_UNBOUND + 1]; // wavelets that came in as this color; made on first use
    Channel *outputs[PORT_COUNT];      // likewise
    Route route;
    Messages messages;
    uint8_t position, next_input;
    bool suspended;  // by a teardown
    int8_t filtered; // the queue that the core's wavelets go to, if it has a filter; else NO_FILTER
    uint64_t strays;
} Circuit;

struct Router {
    Actor actor;
    uint32_t tile;
    uint32_t stepped; // the colors that keep to the order of time
    uint16_t x, y;
    uint8_t edges; // the ports that face out of the fabric
    const TileType *type;
    Seat seat;
    Circuit *circuits[COLOR_COUNT];                                       // made on first use
    uint16_t input_words[2 * FABRIC_QUEUES], output_words[FABRIC_QUEUES]; // the queues' registers
    uint16_t filter_counts[FABRIC_QUEUES];
    uint32_t lost; // cycles that wavelets have waited for a busy link
};

// What empties a buffer whose route is fixed, but is not just one way on. Nothing that has yet to
// arrive can change what it does, so it runs ahead of the safe time.
struct Fork {
    Actor actor;
    Channel *source;
    Time clock;       // the cycle after its last act
    bool wired;       // it has found its branches
    uint8_t count;    // of those
    uint8_t exits[2]; // the ports by which the buffer's color, and its partner, leave the fabric
    Channel *branches[2 * PORT_COUNT];
};

// NULL if it has not been made.
static inline Router *router_at(const Shard *shard, uint32_t x, uint32_t y) {
    return shard->routers[tile_index(shard, x, y)];
}

static inline Rule circuit_rule(const Circuit *circuit) {
    return circuit->suspended ? (Rule){0} : circuit->route.rules[circuit->position];
}
