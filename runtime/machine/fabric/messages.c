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
    Time soonest; // that a header which has to wait could leave
} Post;

Messages *lane_messages(Shard *shard, Lane *lane) {
    if (lane->messages) return lane->messages;
    lane->messages = POOL_NEW(&shard->pool, Messages);
    for (Port port = 0; port < PORT_COUNT; port++)
        lane->messages->pumps[port] =
            (Pump){.count = 1, .color = lane->pump.color, .tile = lane->pump.tile};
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
    pump->links = routing->router->shared & 1 << to;
    pump->twin = &messages->output_free[to];
    messages->bound_for[from] = to;
    messages->output_free[to] = now + 1;
    if (pump->links) routing->router->link_free[to] = now + 1;
    if (routing->router->edges >> to & 1) {
        pump->in = NULL;
        edge_receive(routing->shard, routing->tile, to, post->color, wavelet.data, 0);
    } else {
        pump->in = in;
        pump->outs[0] = post->lane->outputs[to];
        channel_push(routing->shard, pump->outs[0], wavelet.data, 0, now);
    }
}

// Passes what it can of the message at an input.
static inline void pass_payload(const Post *post, Port from) {
    const Routing *routing = post->routing;
    Pump *pump = &post->messages->pumps[from];
    Channel *in = post->lane->buffers[from];
    bool ordered = routing->router->shared;
    while (!run_primed(routing, pump) && pump->left) {
        if (!in->count) {
            in->reader.waits |= lane_actor(post->color);
            return;
        }
        Time cycle = departure(post, from, post->messages->bound_for[from]);
        if (cycle >= (ordered ? routing->shard->safe + 1 : routing_limit(routing))) {
            if (cycle != NEVER) lane_wait(routing, post->color, cycle, ordered);
            return;
        }
        pass_on(post, from, post->messages->bound_for[from], cycle);
    }
}

// Of the headers that can leave now, the input of the one that came first; or PORT_COUNT.
static Port choose_header(Post *post, Port *exit) {
    const Messages *messages = post->messages;
    unsigned headers = 0, taken = 0;
    for (Port from = 0; from < PORT_COUNT; from++) {
        Channel *in = post->lane->buffers[from];
        if (messages->pumps[from].left)
            taken |= 1U << messages->bound_for[from];
        else if (in && in->count)
            headers |= 1U << from;
        else if (in)
            in->reader.waits |= lane_actor(post->color);
    }
    Time oldest = NEVER;
    Port chosen = PORT_COUNT;
    post->soonest = NEVER;
    FOR_EACH_BIT(from, headers) {
        Slot header = *channel_front(post->lane->buffers[from]);
        Port to = port_towards(post->routing->tile, header.data);
        Time cycle = taken >> to & 1 ? NEVER : departure(post, from, to);
        if (cycle > post->routing->shard->safe)
            post->soonest = MIN(post->soonest, cycle);
        else if ((header.stamp & ~STAMP_KIND) < oldest)
            oldest = header.stamp & ~STAMP_KIND, chosen = from, *exit = to;
    }
    return chosen;
}

void route_messages(const Routing *routing, int color) {
    Lane *lane = routing->router->lanes[color];
    Post post = {routing, lane, lane_messages(routing->shard, lane), color, NEVER};
    for (Port from = 0; from < PORT_COUNT; from++)
        if (lane->buffers[from] && post.messages->pumps[from].left) pass_payload(&post, from);
    for (Port from, to; (from = choose_header(&post, &to)) != PORT_COUNT;) {
        pass_on(&post, from, to, routing->shard->safe);
        pass_payload(&post, from);
    }
    if (post.soonest != NEVER) lane_wait(routing, color, post.soonest, true);
}
