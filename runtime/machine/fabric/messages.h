// Message passing: a header and its payload find their own way, along x and then along y. A
// message keeps each output that it takes until its last wavelet has passed.
#pragma once

#include "runtime/machine/fabric/links.h"

enum { HEADER_X_SHIFT = 20, HEADER_Y_SHIFT = 8, HEADER_Y_BITS = 0xfff, HEADER_LENGTH_BITS = 0x3f };

INLINE void read_headers(const Strip *strip, Sorting *sorting, Port port, Buffer *buffers,
                         Tiles tiles) {
    // By whether the header's x is less or more than the router's, and then its y.
    static const uint8_t towards[] = {PORT_C, PORT_U, PORT_D, 0,      PORT_R, PORT_R,
                                      PORT_R, 0,      PORT_L, PORT_L, PORT_L};
    sorting->read[port] |= tiles;
    FOR_EACH_BIT (lane, tiles) {
        Buffer *buffer = &buffers[lane];
        uint32_t header = buffer->data[0];
        uint32_t east = (header >> HEADER_X_SHIFT) - strip->xs[lane];
        uint32_t south = (header >> HEADER_Y_SHIFT & HEADER_Y_BITS) - strip->ys[lane];
        Port to =
            towards[8 * (east >> 31) + 4 * (-east >> 31) + 2 * (south >> 31) + (-south >> 31)];
        buffer->left = (header & HEADER_LENGTH_BITS) + 1;
        buffer->bound_for = to;
        sorting->bound[port][to] |= tile_bit(lane);
    }
}

// Sets the inputs' wavelets out by output.
INLINE void pass_on(Sorting *sorting, Port port, Buffer *buffers, Tiles tiles,
                    uint32_t data[PORT_COUNT][STRIP_TILES]) {
    Tiles ended = 0;
    FOR_EACH_BIT (lane, tiles) {
        data[buffers[lane].bound_for][lane] = buffer_take(&buffers[lane]);
        ended |= (Tiles) !--buffers[lane].left << lane;
    }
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
    Tiles offered[PORT_COUNT], passed[PORT_COUNT], sent[PORT_COUNT];
    FOR_EACH_PORT (port) {
        offered[port] = traffic->ready[port][nth] & crossbar->messages[nth];
        read_headers(turn->strip, sorting, port, buffers_of(turn->shard, crossbar, nth, port),
                     offered[port] & ~sorting->read[port]);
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

    uint32_t data[PORT_COUNT][STRIP_TILES];
    Tiles acted = 0;
    for (Port port = 0; G_UNLIKELY(turn->shard->journal) && port < PORT_COUNT; port++)
        FOR_EACH_BIT (lane, passed[port])
            note_hop(turn, crossbar, nth, nth, port,
                     1U << buffers_of(turn->shard, crossbar, nth, port)[lane].bound_for, (int)lane);
    FOR_EACH_PORT (port) {
        pass_on(sorting, port, buffers_of(turn->shard, crossbar, nth, port), passed[port], data);
        FLAGS(traffic->ready[port]) &= ~(own & passed[port]);
        FLAGS(traffic->taken[port]) |= own & passed[port];
        acted |= passed[port];
    }
    FOR_EACH_PORT (to) {
        Tiles outer = sent[to] & crossbar->out[to].outer[nth];
        if (to != PORT_C) send_inner(turn, crossbar, nth, to, sent[to] & ~outer, data[to], 0);
        if (outer) send_outer(turn, crossbar, nth, to, outer, data[to], 0);
        FLAGS(traffic->sent[to]) |= own & sent[to];
    }
    FLAGS(traffic->acted) |= own & acted;
}
