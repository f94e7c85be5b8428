// Moves wavelets through a router: multicast, swaps, switches, filters and teardown.
#include "runtime/machine/fabric/router.h"

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/turns.h"

// A control wavelet holds a string of 3-bit commands: bits 29:22, then bits 15:0.
typedef enum SwitchCommand {
    COMMAND_NOP,
    COMMAND_ADVANCE,
    COMMAND_RESET,
    COMMAND_TEARDOWN
} SwitchCommand;
enum { COMMANDS_SHIFT = 22, COMMAND_HIDDEN = 4 };

static SwitchCommand first_command(uint32_t data) { return data >> COMMANDS_SHIFT & 3; }

static bool is_hidden(Slot wavelet) {
    return wavelet.stamp & STAMP_CONTROL && wavelet.data >> COMMANDS_SHIFT & COMMAND_HIDDEN;
}

static uint32_t pop_command(uint32_t data) {
    uint32_t string = (data >> COMMANDS_SHIFT & 0xff) | (data & 0xffff) << 8;
    string = string >> 3 | COMMAND_HIDDEN << 21;
    return (data & 0xc03f0000) | (string & 0xff) << COMMANDS_SHIFT | string >> 8;
}

static bool pops(PopMode mode, SwitchCommand command) {
    return mode == POP_ALWAYS || (mode != POP_NEVER && command == COMMAND_ADVANCE) ||
           (mode == POP_ON_ADVANCE_OR_NOP && command == COMMAND_NOP);
}

static void advance_switch(Lane *lane) {
    if (lane->position + 1 < lane->route.positions)
        lane->position++;
    else if (lane->route.ring)
        lane->position = 0;
}

static int teardown_slot(const Tile *tile) {
    return tile->program ? tile->program->slot_of[TEARDOWN_TASK] : NO_SLOT;
}

static void obey(const Routing *routing, Lane *lane, SwitchCommand command, Time now) {
    if (command == COMMAND_ADVANCE) advance_switch(lane);
    if (command == COMMAND_RESET) lane->position = 0;
    if (command != COMMAND_TEARDOWN) return;
    FOR_EACH_BIT (port, lane_rule(lane).outputs & ~routing->router->edges) {
        if (!lane->outputs[port] || !lane->outputs[port]->folded) continue;
        lane->severed |= 1 << port;
        lane->outputs[port] = NULL;
    }
    lane->suspended = true;
    int slot = teardown_slot(routing->tile);
    if (slot != NO_SLOT) task_activate(routing->shard, routing->tile, slot, now + 1, false);
}

static const Filter *filter_of(const Routing *routing, const Lane *lane) {
    return &routing->tile->program->object->inputs[lane->filtered].filter;
}

// The ports by which the lane would send this wavelet, and when all can take it. If one is full,
// that is NEVER, and it will wake `waiter`.
static inline Time clear_outputs(const Routing *routing, int color, Slot wavelet, Actors waiter,
                                 unsigned *ports) {
    Router *router = routing->router;
    Lane *lane = router->lanes[color];
    *ports = lane->route.rules[lane->position].outputs;
    if (*ports >> PORT_C & 1) {
        if (!lane->outputs[PORT_C]) wire_lane(routing->shard, routing->tile, color, PORT_C);
        if (is_hidden(wavelet) ||
            (lane->filtered != NO_FILTER &&
             router->filter_counts[lane->filtered] > filter_of(routing, lane)->max_pass))
            *ports &= ~(1U << PORT_C);
    }
    Time cycle = lane->pump.clock;
    FOR_EACH_BIT (port, *ports & ~router->edges) {
        Channel *out = lane->outputs[port];
        if (!out) out = wire_lane(routing->shard, routing->tile, color, port);
        if (!channel_room(out)) {
            out->writer.waits |= waiter;
            return NEVER;
        }
        cycle = MAX(cycle, channel_back(out)->stamp);
    }
    FOR_EACH_BIT (port, *ports & router->shared) cycle = MAX(cycle, router->link_free[port]);
    return cycle;
}

static inline void forward(const Routing *routing, int color, Slot wavelet, unsigned ports,
                           Time now) {
    Router *router = routing->router;
    Lane *lane = router->lanes[color];
    Time kind = wavelet.stamp & STAMP_CONTROL;
    SwitchCommand command = first_command(wavelet.data);
    uint32_t data =
        kind && pops(lane->route.pop, command) ? pop_command(wavelet.data) : wavelet.data;
    FOR_EACH_BIT (port, ports) {
        if (router->shared >> port & 1) router->link_free[port] = now + 1;
        if (router->edges >> port & 1)
            edge_receive(routing->shard, routing->tile, port, color, data, kind);
        else
            channel_push(routing->shard, lane->outputs[port], data, port == PORT_C ? 0 : kind, now);
    }
    if (lane->filtered != NO_FILTER && lane_rule(lane).outputs >> PORT_C & 1 &&
        !is_hidden(wavelet)) {
        uint16_t *count = &router->filter_counts[lane->filtered];
        *count = *count >= filter_of(routing, lane)->limit ? 0 : *count + 1;
    }
    lane->pump.clock = now + 1;
    if (kind) obey(routing, lane, command, now);
}

// The buffer among `ports` whose wavelet came first. The empty ones will wake `waiter`.
static inline Channel *oldest_input(const Lane *source, unsigned ports, Actors waiter) {
    Channel *oldest = NULL;
    FOR_EACH_BIT (port, ports) {
        Channel *in = source->buffers[port];
        if (in && !in->count) in->reader.waits |= waiter;
        if (!in || !in->count) continue;
        if (!oldest ||
            (channel_front(in)->stamp & ~STAMP_KIND) < (channel_front(oldest)->stamp & ~STAMP_KIND))
            oldest = in;
    }
    return oldest;
}

// A flip acts even while the switch takes from elsewhere. Returns it, if it has come.
static Channel *unselected_flip(const Routing *routing, int color) {
    Channel *own = oldest_input(routing->router->lanes[color], 1 << PORT_C, lane_actor(color));
    if (!own || !(channel_front(own)->stamp & STAMP_FLIP)) return NULL;
    Time arrival = channel_front(own)->stamp & ~STAMP_KIND;
    if (arrival <= routing->shard->safe) return own;
    tile_wait(routing->shard, routing->tile, lane_actor(color), arrival);
    return NULL;
}

// Whether the partner color takes from this buffer too.
static bool partner_takes(const Router *router, int color, const Channel *in) {
    Rule rule = lane_rule(router->lanes[color ^ 1]);
    return rule.swap == (in->key.number == color) && rule.inputs >> in->key.end & 1;
}

// Lane `color ^ i` has sent a data wavelet from `in` by ports[i], and no other input could contest
// it.
static void prime_pump(const Router *router, int color, Channel *in, bool both,
                       const unsigned ports[2]) {
    Pump *pump = &router->lanes[color]->pump;
    Lane *twin = router->lanes[color ^ both];
    if ((ports[0] | ports[1]) & router->edges || router->lanes[color]->filtered != NO_FILTER ||
        twin->filtered != NO_FILTER ||
        __builtin_popcount(ports[0] << PORT_COUNT | ports[1]) > PORT_COUNT)
        return;
    twin->pump.in = NULL; // one pump serves both
    pump_prime(pump, in, &twin->pump.clock, (ports[0] | ports[1]) & router->shared);
    pump->left = UINT32_MAX;
    pump->count = 0;
    for (int i = 0; i <= both; i++)
        FOR_EACH_BIT (port, ports[i])
            pump->outs[pump->count++] = router->lanes[color ^ i]->outputs[port];
}

// Whether the time of the lane's next wavelet may depend on something that has yet to arrive.
static bool is_contested(const Lane *lane, const Lane *partner, bool flips_aside) {
    unsigned inputs = lane_rule(lane).inputs, others = partner ? lane_rule(partner).inputs : 0;
    bool switches = lane->route.positions > 1 || (partner && partner->route.positions > 1);
    return inputs & (inputs - 1) || others & (others - 1) || (switches && (flips_aside || partner));
}

// Returns whether it moved a wavelet.
static bool step_lane(const Routing *routing, int color) {
    Router *router = routing->router;
    Lane *lane = router->lanes[color], *partner = lane->paired ? router->lanes[color ^ 1] : NULL;
    Actors self = lane_actor(color);
    if (lane->suspended) return false;
    Rule rule = lane->route.rules[lane->position];
    const Program *program = routing->tile->program;
    bool flips_aside = program && program->flips && (rule.swap || rule.inputs != 1 << PORT_C);
    Channel *in = flips_aside ? unselected_flip(routing, color) : NULL;
    if (!in && partner && partner->pump.in && partner->pump.twin == &lane->pump.clock) return false;
    if (!in) in = oldest_input(rule.swap ? partner : lane, rule.inputs, self);
    if (!in) return false;

    Slot wavelet = *channel_front(in);
    bool flip = wavelet.stamp & STAMP_FLIP, both = partner && partner_takes(router, color, in);
    unsigned ports[2] = {0};
    Time now = MAX(wavelet.stamp & ~STAMP_KIND, lane->pump.clock);
    for (int i = 0; i <= both && !flip; i++) {
        Time clear = clear_outputs(routing, color ^ i, wavelet, self, &ports[i]);
        if (clear == NEVER) return false;
        now = MAX(now, clear);
    }
    bool contested = is_contested(lane, partner, flips_aside);
    bool ordered = contested || (ports[0] | ports[1]) & router->shared ||
                   (wavelet.stamp & STAMP_CONTROL && teardown_slot(routing->tile) != NO_SLOT);
    if (now >= step_limit(routing->shard, router, ordered)) {
        lane_wait(routing->shard, routing->tile, color, now, ordered);
        return false;
    }
    channel_pop(routing->shard, in, now);
    if (flip) {
        Lane *flipped = router->lanes[in->key.number];
        advance_switch(flipped);
        lane->pump.clock = now + 1;
        flipped->pump.clock = MAX(flipped->pump.clock, now + 1);
    }
    for (int i = 0; i <= both && !flip; i++) forward(routing, color ^ i, wavelet, ports[i], now);
    if (wavelet.stamp & STAMP_KIND) {
        unprime_pumps(router, color);
        if (partner) routing->tile->ready |= lane_actor(color ^ 1);
    } else if (!contested && !flips_aside) {
        prime_pump(router, color, in, both, ports);
    }
    return true;
}

// Colors take turns on a link: the one that has waited longest goes first.
static int longest_waiting(const Router *router, uint32_t colors) {
    int chosen = __builtin_ctz(colors);
    FOR_EACH_BIT (color, colors)
        if (router->lanes[color]->pump.clock < router->lanes[chosen]->pump.clock)
            chosen = (int)color;
    return chosen;
}

// Returns the colors that this sets free.
static uint32_t renew_steady(const Shard *shard, const Tile *tile) {
    Router *router = tile->router;
    Time before = router->steady;
    if (before != NEVER) router->steady = MIN(next_use_of_routing(shard, tile) + 1, NEVER);
    if (router->steady <= before) return 0;
    uint32_t held = router->held;
    router->held = 0;
    return held;
}

void router_follow_threads(const Shard *shard, Tile *tile) {
    tile->ready |= (Actors)renew_steady(shard, tile) << FIRST_LANE;
}

void router_run(Shard *shard, Tile *tile, uint32_t colors) {
    Router *router = tile->router;
    Routing routing = {shard, tile, router};
    if (router->steady <= shard->safe) colors |= renew_steady(shard, tile);
    while (colors) {
        bool compete = router->shared && colors & (colors - 1);
        int color = compete ? longest_waiting(router, colors) : __builtin_ctz(colors);
        colors &= ~(1U << color);
        Pump *pump = &router->lanes[color]->pump;
        while (!pump_run(shard, pump)) {
            if (tile->type->message_colors >> color & 1) {
                route_messages(&routing, color);
                break;
            }
            if (!step_lane(&routing, color)) break;
        }
    }
}
