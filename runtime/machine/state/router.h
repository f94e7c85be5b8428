// A router that has choices to make. Fixed routes need none: see fabric/wiring.h.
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

// One color of a router.
typedef struct Circuit {
    Time clock; // the cycle after its last act

    // Set while it does the same with every data wavelet: passes it from `source` to all `sinks`.
    // No other buffer may then hold a flip.
    uint8_t links, sink_count;

    Channel *source;
    Channel *sinks[PORT_COUNT];

    Messages messages;
    Channel *buffers[END_UNBOUND + 1]; // wavelets that came in as this color; made on first use
    Channel *outputs[PORT_COUNT];      // likewise

    Route route;
    uint8_t position, next_input;
    bool suspended;  // by a teardown
    int8_t filtered; // the queue that the core's wavelets go to, if it has a filter; else NO_FILTER
    Time own_taken;  // the cycle after the last that took from its C buffer, if it is paired
    uint64_t strays;
} Circuit;

struct Router {
    Actor actor;
    uint32_t tile;
    uint32_t eager;   // the colors that need no order, and so run ahead
    uint32_t pending; // those of them that are not known to be blocked
    uint32_t brisk;   // the colors that need it only for their PE's flips
    uint32_t paired;  // the colors that swap, with their partners
    Time stepped;     // the cycle after the last in which the others had their chance
    uint16_t x, y;
    uint8_t edges; // the ports that face out of the fabric
    const TileType *type;
    Seat seat;
    Circuit
        *circuits[COLOR_COUNT]; // made on first use, a color with its partner if they are paired
    uint16_t input_words[2 * FABRIC_QUEUES], output_words[FABRIC_QUEUES]; // the queues' registers
    uint16_t filter_counts[FABRIC_QUEUES];
    uint32_t lost; // cycles that wavelets have waited for a busy link
};

// NULL if it has not been made.
static inline Router *router_at(const Shard *shard, uint32_t x, uint32_t y) {
    return shard->routers[tile_index(shard, x, y)];
}

static inline Rule circuit_rule(const Circuit *circuit) {
    return circuit->suspended ? (Rule){0} : circuit->route.rules[circuit->position];
}

// Something that the color waits for will be there at `time`.
INLINE void router_wake(Shard *shard, Router *router, int color, Time time) {
    uint32_t colors = 1U << color | (router->paired & 1U << (color ^ 1));
    if (router->eager >> color & 1) {
        router->pending |= colors;
        actor_list(&shard->ready, &router->actor);
    } else {
        agenda_book(&shard->ordered, router->tile, colors, time);
    }
}
