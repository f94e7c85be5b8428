// Message passing: a header and its payload find their own way, along x and then along y. A
// message keeps each output that it takes until its last wavelet has passed.
#pragma once

#include "runtime/machine/fabric/links.h"

enum {
    HEADER_X_SHIFT = 20,
    HEADER_Y_SHIFT = 8,
    HEADER_PLACE_BITS = 0xfff,
    HEADER_LENGTH_BITS = 0x3f
};

// Returns the input's front wavelets. Those of `tiles` are headers.
INLINE Plane read_headers(const Turn *turn, const Crossbar *crossbar, int nth, Port port,
                          Tiles tiles) {
    Sorting *sorting = crossbar->sortings[nth];
    Plane fronts =
        fronts_of(buffers_of(turn->shard, crossbar, nth, port), crossbar->in[port].heads[nth]);
    if (!tiles) return fronts;
    Plane x = only(shifted_down(fronts, HEADER_X_SHIFT), HEADER_PLACE_BITS),
          own_x = load(turn->strip->xs);
    Plane y = only(shifted_down(fronts, HEADER_Y_SHIFT), HEADER_PLACE_BITS),
          own_y = load(turn->strip->ys);
    Tiles right = lanes_in(less(own_x, x), tiles), left = lanes_in(less(x, own_x), tiles);
    Tiles here = tiles & ~(right | left);
    Tiles up = lanes_in(less(own_y, y), here), down = lanes_in(less(y, own_y), here);
    Flags towards = {0};
    towards[PORT_L] = left, towards[PORT_R] = right, towards[PORT_U] = up, towards[PORT_D] = down;
    towards[PORT_C] = here & ~(up | down);
    FLAGS(sorting->bound[port]) |= towards;
    sorting->read[port] |= tiles;
    store(sorting->left[port], mask_of(tiles), plus(only(fronts, HEADER_LENGTH_BITS), 1));
    return fronts;
}

// Sets the input's wavelets out by output.
INLINE void pass_on(Crossbar *crossbar, int nth, Port port, Tiles tiles, Plane fronts,
                    Plane data[PORT_COUNT]) {
    Sorting *sorting = crossbar->sortings[nth];
    FOR_EACH_PORT (to) {
        // On its way along x and then y, a message hardly ever turns back, or from y to x.
        bool usual = port == PORT_C || (to != port && (port < PORT_U || to >= PORT_U));
        Tiles going = tiles & sorting->bound[port][to];
        if (usual || G_UNLIKELY(going)) data[to] = choose(mask_of(going), fronts, data[to]);
    }
    drop_fronts(crossbar, nth, port, tiles);
    Tiles ended = lanes_with(sorting->left[port], tiles, UINT32_MAX, 1);
    plane_add(sorting->left[port], tiles, -1);
    sorting->within[port] = (sorting->within[port] | tiles) & ~ended;
    sorting->read[port] &= ~ended;
    FLAGS(sorting->bound[port]) &= ~ended;
}

INLINE Tiles in_any(Flags flags) {
#if VECTOR_LANES == 16
    return _mm512_reduce_or_epi64((__m512i)flags);
#else
    Tiles tiles = 0;
    FOR_EACH_PORT (port) tiles |= flags[port];
    return tiles;
#endif
}

// Those of the tiles that can send by the output in this cycle.
INLINE Tiles claim_output(Turn *turn, Crossbar *crossbar, int nth, Port to, Tiles tiles) {
    tiles &= ~color_without_room(turn, crossbar, nth, to, tiles);
    if (to == PORT_C) return tiles;
    if (tiles & turn->links[to])
        wait_for_link(turn, crossbar->first + nth, to, tiles & turn->links[to]);
    tiles &= ~turn->links[to];
    turn->links[to] |= tiles;
    return tiles;
}

static void route_messages(Turn *turn, Traffic *traffic, int nth) {
    Crossbar *crossbar = traffic->crossbar;
    Sorting *sorting = crossbar->sortings[nth];
    Plane fronts[PORT_COUNT], data[PORT_COUNT];
    Tiles offered[PORT_COUNT], passed[PORT_COUNT], sent[PORT_COUNT];
    for (Port port = 0; port < PORT_COUNT; port++) {
        offered[port] = traffic->ready[port][nth] & crossbar->messages[nth];
        if (offered[port])
            fronts[port] =
                read_headers(turn, crossbar, nth, port, offered[port] & ~sorting->read[port]);
    }
    Flags suitors[PORT_COUNT], owned = {0}, wanted = {0};
    FOR_EACH_PORT (port) owned |= FLAGS(sorting->bound[port]) & sorting->within[port];
    FOR_EACH_PORT (port)
        wanted |= suitors[port] =
            FLAGS(sorting->bound[port]) & offered[port] & (sorting->within[port] | ~owned);
    FOR_EACH_PORT (to) sent[to] = claim_output(turn, crossbar, nth, to, wanted[to]);
    const Flags going = {sent[0], sent[1], sent[2], sent[3], sent[4]};
    const Flags own = (Flags){0, 1, 2, 3, 4, 5, 6, 7} == (Tiles)nth;
    choose_in_rotation(suitors, sorting->rotation);
    rotate(sorting->rotation, suitors, going & ~owned);
    FOR_EACH_PORT (port) passed[port] = in_any(suitors[port] & going);

    FOR_EACH_PORT (to) data[to] = splat(0);
    Tiles acted = 0;
    for (Port port = 0; G_UNLIKELY(turn->shard->journal) && port < PORT_COUNT; port++)
        for (Port to = 0; to < PORT_COUNT; to++)
            FOR_EACH_BIT (lane, passed[port] & sorting->bound[port][to])
                note_hop(turn, crossbar, nth, nth, port, 1U << to, (int)lane);
    FOR_EACH_PORT (port) {
        if (!(passed[port] & offered[port])) continue;
        pass_on(crossbar, nth, port, passed[port], fronts[port], data);
        FLAGS(traffic->ready[port]) &= ~(own & passed[port]);
        FLAGS(traffic->taken[port]) |= own & passed[port];
        acted |= passed[port];
    }
    for (Port to = 0; to < PORT_COUNT; to++) {
        const WordPair *wavelets = (const WordPair *)&data[to];
        Tiles outer = sent[to] & crossbar->out[to].outer[nth];
        if (to != PORT_C && sent[to])
            send_inner(turn, crossbar, nth, to, sent[to] & ~outer, wavelets, 0);
        if (outer) send_outer(turn, crossbar, nth, to, outer, wavelets, 0);
        FLAGS(traffic->sent[to]) |= own & sent[to];
    }
    FLAGS(traffic->acted) |= own & acted;
}
