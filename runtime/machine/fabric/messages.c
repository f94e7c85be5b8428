// Message passing: a header and its payload find their own way, along x and then along y. A
// message keeps each output that it takes until its last wavelet has passed.
#include "runtime/machine/fabric/wiring.h"

enum { HEADER_X_SHIFT = 20, HEADER_Y_SHIFT = 8, HEADER_Y_BITS = 0xfff, HEADER_LENGTH_BITS = 0x3f };

static Port port_towards(const Tile *tile, uint32_t header) {
    uint32_t x = header >> HEADER_X_SHIFT, y = header >> HEADER_Y_SHIFT & HEADER_Y_BITS;
    if (x != tile->x) return x < tile->x ? PORT_L : PORT_R;
    if (y != tile->y) return y < tile->y ? PORT_D : PORT_U;
    return PORT_C;
}

static bool is_taken(const Lane *lane, Port out) {
    for (Port in = 0; in < PORT_COUNT; in++)
        if (lane->message_left[in] && lane->message_port[in] == out) return true;
    return false;
}

// When the wavelet at this input can leave, and by which port; or NEVER, and the lane is woken.
static Time departure(Shard *shard, Tile *tile, int color, Port from, Port *to) {
    Lane *lane = tile->router->lanes[color];
    Channel *in = lane->buffers[from];
    if (in && !in->count) in->reader.waits |= lane_actor(color);
    if (!in || !in->count) return NEVER;
    bool header = !lane->message_left[from];
    *to = header ? port_towards(tile, channel_front(in)->data) : lane->message_port[from];
    if (header && is_taken(lane, *to)) return NEVER;
    Time cycle = MAX(channel_front(in)->stamp & ~STAMP_KIND, tile->router->link_free[*to]);
    cycle = MAX(cycle, lane->clock);
    if (tile->router->edges >> *to & 1) return cycle;
    Channel *out = lane->outputs[*to] ? lane->outputs[*to] : wire_lane(shard, tile, color, *to);
    if (channel_room(out)) return MAX(cycle, channel_back(out)->stamp);
    out->writer.waits |= lane_actor(color);
    return NEVER;
}

static void pass_on(Shard *shard, Tile *tile, int color, Port from, Port to) {
    Lane *lane = tile->router->lanes[color];
    Slot wavelet = *channel_front(lane->buffers[from]);
    channel_pop(shard, lane->buffers[from], shard->safe);
    lane->clock = shard->safe;
    if (wavelet.stamp & STAMP_FLIP) return;
    uint8_t *left = &lane->message_left[from];
    *left = *left ? *left - 1U : wavelet.data & HEADER_LENGTH_BITS;
    lane->message_port[from] = to;
    tile->router->link_free[to] = shard->safe + 1;
    if (tile->router->edges >> to & 1)
        edge_receive(shard, tile, to, color, wavelet.data, 0);
    else
        channel_push(shard, lane->outputs[to], wavelet.data, 0, shard->safe);
}

void route_messages(Shard *shard, Tile *tile, int color) {
    Channel **buffers = tile->router->lanes[color]->buffers;
    for (;;) {
        Time soonest = NEVER, oldest = NEVER;
        Port chosen = PORT_COUNT, exit = PORT_COUNT;
        for (Port from = 0, to = 0; from < PORT_COUNT; from++) {
            Time cycle = departure(shard, tile, color, from, &to);
            soonest = MIN(soonest, cycle);
            if (cycle > shard->safe) continue;
            Time arrival = channel_front(buffers[from])->stamp & ~STAMP_KIND;
            if (arrival < oldest) oldest = arrival, chosen = from, exit = to;
        }
        if (chosen == PORT_COUNT) {
            if (soonest != NEVER) tile_wait(shard, tile, lane_actor(color), soonest);
            return;
        }
        pass_on(shard, tile, color, chosen, exit);
    }
}
