// Message passing: a header and its payload find their own way, along x and then along y. A
// message keeps each output that it takes until its last wavelet has passed, so only headers
// compete, and only their steps are ordered.
#include "runtime/machine/fabric/wiring.h"

enum { HEADER_X_SHIFT = 20, HEADER_Y_SHIFT = 8, HEADER_Y_BITS = 0xfff, HEADER_LENGTH_BITS = 0x3f };

// One run of a lane.
typedef struct Post {
    const Routing *routing;
    Lane *lane;
    Messages *messages;
    int color;
} Post;

Messages *lane_messages(Shard *shard, Lane *lane) {
    if (lane->messages) return lane->messages;
    lane->messages = POOL_NEW(&shard->pool, Messages);
    for (Port port = 0; port < PORT_COUNT; port++)
        lane->messages->pumps[port] = (Pump){.router = lane->pump.router,
                                             .count = 1,
                                             .color = lane->pump.color,
                                             .tile = lane->pump.tile};
    return lane->messages;
}

static Port port_towards(const Tile *tile, uint32_t header) {
    uint32_t x = header >> HEADER_X_SHIFT, y = header >> HEADER_Y_SHIFT & HEADER_Y_BITS;
    if (x != tile->x) return x < tile->x ? PORT_L : PORT_R;
    if (y != tile->y) return y < tile->y ? PORT_D : PORT_U;
    return PORT_C;
}

// When the first wavelet at `from` can leave by `to`; or NEVER, and the lane will be woken.
static inline Time departure(const Post *post, Port from, Port to) {
    const Routing *routing = post->routing;
    Lane *lane = post->lane;
    Time cycle = channel_front(lane->buffers[from])->stamp & ~STAMP_KIND;
    cycle = MAX(cycle, MAX(post->messages->pumps[from].clock, post->messages->output_free[to]));
    if (routing->router->shared) cycle = MAX(cycle, routing->router->link_free[to]);
    if (routing->router->edges >> to & 1) return cycle;
    Channel *out = lane->outputs[to] ?: wire_lane(routing->shard, routing->tile, post->color, to);
    if (channel_room(out)) return MAX(MAX(cycle, lane->pump.clock), channel_back(out)->stamp);
    out->writer.waits |= lane_actor(post->color);
    return NEVER;
}

// Passes one wavelet, and primes the input's pump for the rest of its message.
static inline void pass_on(const Post *post, Port from, Port to, Time now) {
    const Routing *routing = post->routing;
    Messages *messages = post->messages;
    Pump *pump = &messages->pumps[from];
    Channel *in = post->lane->buffers[from];
    Slot wavelet = *channel_front(in);
    channel_pop(routing->shard, in, now);
    pump->clock = now + 1;
    if (wavelet.stamp & STAMP_FLIP) return;
    pump->left = pump->left ? pump->left - 1 : wavelet.data & HEADER_LENGTH_BITS;
    pump_prime(pump, in, &messages->output_free[to], routing->router->shared & 1 << to);
    messages->last_input[to] = from;
    messages->bound_for[from] = to;
    messages->output_free[to] = now + 1;
    if (pump->links) routing->router->link_free[to] = now + 1;
    if (routing->router->edges >> to & 1) {
        pump->in = NULL;
        edge_receive(routing->shard, routing->tile, to, post->color, wavelet.data, 0);
    } else {
        pump->outs[0] = post->lane->outputs[to];
        channel_push(routing->shard, pump->outs[0], wavelet.data, 0, now);
    }
}

// Passes a wavelet of a payload that its pump has left. False if the lane has to wait.
static bool pass_one(const Post *post, Port from) {
    const Routing *routing = post->routing;
    bool ordered = routing->router->shared;
    Port to = post->messages->bound_for[from];
    Time cycle = departure(post, from, to);
    bool passes = cycle < step_limit(routing->shard, routing->router, ordered);
    if (passes)
        pass_on(post, from, to, cycle);
    else if (cycle != NEVER)
        lane_wait(routing->shard, routing->tile, post->color, cycle, ordered);
    return passes;
}

// Passes what it can of the message at an input. Returns whether that leaves a header first.
INLINE bool pass_payload(const Post *post, Port from) {
    Pump *pump = &post->messages->pumps[from];
    Channel *in = post->lane->buffers[from];
    if (!in || pump_is_busy(pump)) return false;
    do {
        if (!pump->left) pump->awaited = false;
        if ((pump->left || !in->count) && pump_run(post->routing->shard, pump)) return false;
        if (in->count && !pump->left) return true;
    } while (in->count && pass_one(post, from));
    if (!in->count) in->reader.waits |= lane_actor(post->color);
    return false;
}

// The pump of the message that has taken an output, or NULL.
static inline Pump *taker_of(Messages *messages, Port to) {
    Port from = messages->last_input[to];
    return messages->pumps[from].left && messages->bound_for[from] == to ? &messages->pumps[from]
                                                                         : NULL;
}

// Lets through the header that came first of those that can leave now, and returns its input. With
// none, it has the lane tried again, and returns PORT_COUNT.
static inline Port pass_header(const Post *post, unsigned inputs) {
    const Routing *routing = post->routing;
    Time oldest = NEVER, soonest = NEVER, now = routing->shard->safe;
    Port chosen = PORT_COUNT, exit = PORT_COUNT;
    FOR_EACH_BIT (from, inputs) {
        Slot header = *channel_front(post->lane->buffers[from]);
        Port to = port_towards(routing->tile, header.data);
        Pump *taker = taker_of(post->messages, to);
        if (taker) taker->awaited = true;
        Time cycle = taker ? NEVER : departure(post, from, to);
        if (cycle > now)
            soonest = MIN(soonest, cycle);
        else if ((header.stamp & ~STAMP_KIND) < oldest)
            oldest = header.stamp & ~STAMP_KIND, chosen = from, exit = to;
    }
    if (chosen != PORT_COUNT) {
        post->messages->pumps[chosen].awaited = false;
        pass_on(post, chosen, exit, now);
    } else if (soonest != NEVER) {
        lane_wait(routing->shard, routing->tile, post->color, soonest, true);
    }
    return chosen;
}

void route_messages(const Routing *routing, int color) {
    Lane *lane = routing->router->lanes[color];
    Post post = {routing, lane, lane->messages ?: lane_messages(routing->shard, lane), color};
    unsigned headers = 0;
#pragma GCC unroll 5
    for (Port from = 0; from < PORT_COUNT; from++) headers |= pass_payload(&post, from) << from;
    for (Port from; headers && (from = pass_header(&post, headers)) != PORT_COUNT;)
        if (!pass_payload(&post, from)) headers &= ~(1U << from);
}
