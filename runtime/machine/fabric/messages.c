// Message passing: a header and its payload find their own way, along x and then along y. A
// message keeps each output that it takes until its last wavelet has passed, so only headers
// compete, and only their steps are ordered.
#include "runtime/machine/fabric/wiring.h"

enum { HEADER_X_SHIFT = 20, HEADER_Y_SHIFT = 8, HEADER_Y_BITS = 0xfff, HEADER_LENGTH_BITS = 0x3f };

// One run of a lane.
typedef struct Post {
    Shard *shard;
    Tile *tile;
    Lane *lane;
    Messages *messages;
    int color;
    bool exact;
} Post;

Messages *lane_messages(Shard *shard, Lane *lane) {
    if (!lane->messages) lane->messages = POOL_NEW(&shard->pool, Messages);
    return lane->messages;
}

static Port port_towards(const Tile *tile, uint32_t header) {
    uint32_t x = header >> HEADER_X_SHIFT, y = header >> HEADER_Y_SHIFT & HEADER_Y_BITS;
    if (x != tile->x) return x < tile->x ? PORT_L : PORT_R;
    if (y != tile->y) return y < tile->y ? PORT_D : PORT_U;
    return PORT_C;
}

static bool is_taken(const Messages *messages, Port out) {
    for (Port in = 0; in < PORT_COUNT; in++)
        if (messages->left[in] && messages->bound_for[in] == out) return true;
    return false;
}

// When the first wavelet at `from` can leave by `to`; or NEVER, and the lane will be woken.
static inline Time departure(const Post *post, Port from, Port to) {
    const Router *router = post->tile->router;
    Time cycle = channel_front(post->lane->buffers[from])->stamp & ~STAMP_KIND;
    cycle = MAX(cycle, MAX(post->messages->input_free[from], post->messages->output_free[to]));
    if (post->exact) cycle = MAX(cycle, router->link_free[to]);
    if (router->edges >> to & 1) return cycle;
    Channel *out = post->lane->outputs[to] ?: wire_lane(post->shard, post->tile, post->color, to);
    if (channel_room(out)) return MAX(MAX(cycle, post->lane->clock), channel_back(out)->stamp);
    out->writer.waits |= lane_actor(post->color);
    return NEVER;
}

static inline void pass_on(const Post *post, Port from, Port to, Time now) {
    Messages *messages = post->messages;
    Router *router = post->tile->router;
    Slot wavelet = *channel_front(post->lane->buffers[from]);
    channel_pop(post->shard, post->lane->buffers[from], now);
    messages->input_free[from] = now + 1;
    if (wavelet.stamp & STAMP_FLIP) return;
    uint8_t *left = &messages->left[from];
    *left = *left ? *left - 1U : wavelet.data & HEADER_LENGTH_BITS;
    messages->bound_for[from] = to;
    messages->output_free[to] = now + 1;
    if (post->exact) router->link_free[to] = now + 1;
    if (router->edges >> to & 1)
        edge_receive(post->shard, post->tile, to, post->color, wavelet.data, 0);
    else
        channel_push(post->shard, post->lane->outputs[to], wavelet.data, 0, now);
}

// Returns whether that leaves a header first at the input.
static inline bool pass_payload(const Post *post, Port from, Time limit, Time *soonest) {
    Channel *in = post->lane->buffers[from];
    while (in->count && post->messages->left[from]) {
        Time cycle = departure(post, from, post->messages->bound_for[from]);
        if (cycle >= limit) {
            *soonest = MIN(*soonest, cycle);
            return false;
        }
        pass_on(post, from, post->messages->bound_for[from], cycle);
    }
    if (!in->count) in->reader.waits |= lane_actor(post->color);
    return in->count;
}

// Lets through the header that came first of those that can leave now. False if there is none.
static bool pass_header(const Post *post, unsigned inputs, Time *soonest) {
    Time oldest = NEVER, now = post->shard->safe;
    Port chosen = PORT_COUNT, exit = PORT_COUNT;
    FOR_EACH_BIT(from, inputs) {
        Slot header = *channel_front(post->lane->buffers[from]);
        Port to = port_towards(post->tile, header.data);
        Time cycle = is_taken(post->messages, to) ? NEVER : departure(post, from, to);
        if (cycle > now)
            *soonest = MIN(*soonest, cycle);
        else if ((header.stamp & ~STAMP_KIND) < oldest)
            oldest = header.stamp & ~STAMP_KIND, chosen = from, exit = to;
    }
    if (chosen != PORT_COUNT) pass_on(post, chosen, exit, now);
    return chosen != PORT_COUNT;
}

void route_messages(Shard *shard, Tile *tile, int color, Time limit) {
    Lane *lane = tile->router->lanes[color];
    Post post = {shard, tile, lane, lane_messages(shard, lane), color, tile->router->shared != 0};
    if (post.exact) limit = shard->safe + 1;
    Time soonest;
    unsigned headers;
    do {
        soonest = NEVER;
        headers = 0;
        for (Port from = 0; from < PORT_COUNT; from++)
            if (lane->buffers[from]) headers |= pass_payload(&post, from, limit, &soonest) << from;
    } while (headers && pass_header(&post, headers, &soonest));
    if (soonest != NEVER) tile_wait(shard, tile, lane_actor(color), soonest);
}
