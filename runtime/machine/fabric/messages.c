// Message passing: a header and its payload find their own way, along x and then along y. A
// message keeps each output that it takes until its last wavelet has passed.
#include "runtime/machine/fabric/router.h"

enum { HEADER_X_SHIFT = 20, HEADER_Y_SHIFT = 8, HEADER_Y_BITS = 0xfff, HEADER_LENGTH_BITS = 0x3f };

static inline Port port_towards(const Router *router, uint32_t header) {
    uint32_t x = header >> HEADER_X_SHIFT, y = header >> HEADER_Y_SHIFT & HEADER_Y_BITS;
    Port along_y = y == router->y ? PORT_C : PORT_U + (y < router->y);
    return x == router->x ? along_y : PORT_L + (x > router->x);
}

// The first of some inputs, in the rotation that starts at `from`.
static inline Port first_in_rotation(unsigned inputs, unsigned from) {
    Port port = from + __builtin_ctz((inputs | inputs << PORT_COUNT) >> from);
    return port >= PORT_COUNT ? port - PORT_COUNT : port;
}

INLINE void pass_on(Shard *shard, Router *router, int color, Port from, Port to, Time now) {
    Circuit *circuit = router->circuits[color];
    Messages *messages = &circuit->messages;
    Channel *in = circuit->buffers[from];
    uint32_t data = *slot_data(in->slots, in->slots.ring->head);
    bool header = !messages->left[from];
    uint8_t left = header ? data & HEADER_LENGTH_BITS : messages->left[from] - 1U;
    if (header) messages->next_input[to] = from + 1 == PORT_COUNT ? 0 : from + 1;
    messages->left[from] = left;
    messages->bound_for[from] = to;
    messages->owned = (messages->owned & ~(1U << to)) | (left != 0) << to;
    if (G_UNLIKELY(shard->journal))
        journal_hop(shard->journal, router, color, from, false, 1U << to,
                    slots_front(in->slots) & ~STAMP_KIND, now);
    channel_pop(shard, in, now);
    if (G_UNLIKELY(router->edges >> to & 1))
        edge_receive(shard, router, to, color, data, 0);
    else
        channel_push(shard, circuit->outputs[to], 0, data, 0, now);
    circuit->clock = now + 1;
}

Time route_messages(Shard *shard, Router *router, int color, Time now, unsigned *links) {
    Circuit *circuit = router->circuits[color];
    const Messages *messages = &circuit->messages;
    Time next = NEVER;
    uint64_t suitors = 0; // a byte of inputs for each output
    unsigned wanted = 0;
#pragma GCC unroll 5
    for (Port from = 0; from < PORT_COUNT; from++) {
        Channel *in = circuit->buffers[from];
        if (!in || !in->slots.ring->count) continue;
        Time stamp = slots_front(in->slots);
        if ((stamp & ~STAMP_KIND) > now) {
            next = MIN(next, stamp & ~STAMP_KIND);
        } else if (from == PORT_C && G_UNLIKELY((stamp & STAMP_KIND) == STAMP_FLIP)) {
            channel_pop(shard, in, now);
            next = circuit->clock = now + 1;
        } else {
            bool payload = messages->left[from];
            Port to = payload ? messages->bound_for[from]
                              : port_towards(router, *slot_data(in->slots, in->slots.ring->head));
            uint64_t asks = payload | !(messages->owned >> to & 1);
            suitors |= asks << (8 * to + from);
            wanted |= asks << to;
        }
    }
    FOR_EACH_BIT (to, wanted) {
        Time cycle = now;
        if (G_LIKELY(!(router->edges >> to & 1))) {
            const Channel *out = circuit->outputs[to] ?: wire_circuit(shard, router, color, to);
            cycle = out ? channel_room(out, out->slots) : NEVER;
        }
        next = MIN(next, MAX(cycle, now + 1));
        if (cycle > now) continue;
        if (*links >> to & 1) {
            wait_for_link(shard, router, 1U << to, now);
            continue;
        }
        *links |= 1U << to & ~(1U << PORT_C);
        pass_on(shard, router, color,
                first_in_rotation((uint8_t)(suitors >> 8 * to), messages->next_input[to]), to, now);
    }
    return next;
}
