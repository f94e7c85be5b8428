// How wavelets enter and leave a crossbar during one cycle. Inner links have credit-based flow
// control: a sender counts the places that it has used, and the receiver gives them back.
#pragma once

#include "runtime/machine/fabric/errands.h"
#include "runtime/machine/state/journal.h"
#include "runtime/machine/state/planes.h"

// A bundle, as a value.
typedef Tiles Flags __attribute__((vector_size(sizeof(Bundle)), may_alias));
#define FLAGS(bundle) (*(Flags *)(bundle))

// The colors that have any.
INLINE unsigned colors_in(Flags flags) {
#if VECTOR_LANES == 16
    return _mm512_test_epi64_mask((__m512i)flags, (__m512i)flags);
#else
    unsigned colors = 0;
    _Pragma("GCC unroll 8") for (int nth = 0; nth < BUNDLE_COLORS; nth++) colors |=
        (flags[nth] != 0) << nth;
    return colors;
#endif
}

INLINE Flags of_partners(Flags flags) {
    return (Flags){flags[1], flags[0], flags[3], flags[2], flags[5], flags[4], flags[7], flags[6]};
}

#define FOR_EACH_PORT(port) _Pragma("GCC unroll 5") for (Port port = 0; port < PORT_COUNT; port++)

// Runs the following statement for each color that has any of the flags: the `nth`, with `tiles`.
#define FOR_EACH_COLOR(nth, tiles, flags)                                                          \
    for (Flags tiles##_all = (flags), *tiles##_at = &tiles##_all; tiles##_at; tiles##_at = NULL)   \
        FOR_EACH_BIT (nth, colors_in(tiles##_all))                                                 \
            for (Tiles tiles = ((Tiles *)tiles##_at)[nth]; tiles; tiles = 0)

// A strip's cycle.
typedef struct Turn {
    Shard *shard;
    Strip *strip;
    Time now;
    bool sinking;        // its sinks have something to do
    uint32_t again;      // the duties for the next cycle
    Tiles links[PORT_C]; // that have carried a wavelet
    Tiles called;        // whose sinks have reached their limits
} Turn;

// A crossbar's.
typedef struct Traffic {
    Crossbar *crossbar;
    Bundle ready[PORT_COUNT]; // the inputs that have yet to give their wavelet
    Bundle taken[PORT_COUNT], sent[PORT_COUNT];
    Bundle acted;
} Traffic;

// Beyond a port, a strip's tiles have their neighbours in two strips. These give the crossbar of
// either, and its part of the neighbours of `flags`.
#define FOR_EACH_HALF(half) _Pragma("GCC unroll 2") for (int half = 0; half < 2; half++)

INLINE Crossbar *crossbar_beyond(Shard *shard, Crossbar *crossbar, Port port, int half) {
    Crossbar **other = &crossbar->beyond[port][half];
    if (G_LIKELY(*other)) return *other;
    uint32_t tile = crossbar->tile + port_offset(shard, port) - crossbar->shifts[port];
    return *other = crossbar_at(shard, tile + half * STRIP_TILES, crossbar->first);
}

INLINE Flags part_beyond(const Crossbar *crossbar, Port port, int half, Flags flags) {
    const int shift = crossbar->shifts[port];
    return half ? flags >> 1 >> (STRIP_TILES - 1 - shift) : flags << shift;
}

INLINE void book_crossbar(const Turn *turn, Crossbar *crossbar, Time time) {
    if (crossbar->booked[time % FLIGHT_CYCLES] == time) return;
    crossbar->booked[time % FLIGHT_CYCLES] = time;
    agenda_book(&turn->shard->ordered, crossbar->tile, bundle_duty(crossbar->first), time);
}

INLINE void count_up(Levels levels, Flags flags) {
    _Pragma("GCC unroll 2") for (int level = HOP_CAPACITY - 1; level; level--)
        FLAGS(levels[level]) |= FLAGS(levels[level - 1]) & flags;
    FLAGS(levels[0]) |= flags;
}

INLINE void count_down(Levels levels, Flags flags) {
    _Pragma("GCC unroll 2") for (int level = 0; level + 1 < HOP_CAPACITY; level++)
        FLAGS(levels[level]) &= ~flags | FLAGS(levels[level + 1]);
    FLAGS(levels[HOP_CAPACITY - 1]) &= ~flags;
}

// Those of the tiles whose time at a gate has come.
INLINE Tiles gate_opens(const Turn *turn, const Gate *gate, Tiles tiles) {
    return lanes_in(less(load(gate->times), splat(turn->now + 1)), tiles);
}

// Finds the wavelets that can be taken in this cycle, and the room that has come for `colors`.
INLINE void land(const Turn *turn, Traffic *traffic, unsigned colors) {
    Crossbar *crossbar = traffic->crossbar;
    FOR_EACH_PORT (port) {
        Intake *intake = &crossbar->in[port];
        OutputPort *output = &crossbar->out[port];
        FOR_EACH_BIT (nth, colors & crossbar->coming[port]) {
            Tiles come = gate_opens(turn, intake->gates[nth], intake->coming[nth]);
            if (!(intake->coming[nth] &= ~come)) crossbar->coming[port] &= ~(1U << nth);
            intake->held[0][nth] |= come;
            crossbar->busy |= 1 << port;
        }
        FOR_EACH_BIT (nth, colors & crossbar->blocked[port]) {
            Tiles waiting = output->blocked[nth] & ~output->unwired[nth];
            Tiles opened = gate_opens(turn, output->gates[nth], waiting);
            output->blocked[nth] &= ~opened;
            if (opened == waiting) crossbar->blocked[port] &= ~(1U << nth);
        }
    }
    FOR_EACH_PORT (port) {
        Intake *intake = &crossbar->in[port];
        Flags ready = {0};
        if (crossbar->busy >> port & 1) {
            Flags *arriving = &FLAGS(intake->arriving[turn->now % FLIGHT_CYCLES]);
            if (port != PORT_C) count_up(intake->held, *arriving), *arriving = (Flags){0};
            ready = FLAGS(intake->held[0]);
        }
        FLAGS(traffic->ready[port]) = ready;
        FLAGS(traffic->taken[port]) = FLAGS(traffic->sent[port]) = (Flags){0};
    }
    FLAGS(traffic->acted) = (Flags){0};
}

static void wire_outputs(const Turn *turn, const Crossbar *crossbar, int nth, Port port,
                         Tiles tiles) {
    FOR_EACH_BIT (lane, tiles)
        output_wire(turn->shard, turn->strip->first + lane, crossbar->first + nth, port);
}

// The outputs that cannot take a wavelet in this cycle.
INLINE Flags full_outputs(const Turn *turn, Crossbar *crossbar, Port port) {
    OutputPort *output = &crossbar->out[port];
    Flags full = FLAGS(output->blocked);
    if (port != PORT_C) full |= FLAGS(output->used[HOP_CAPACITY - 1]);
    if (port != PORT_C && crossbar->freed[port] == turn->now) full |= FLAGS(output->was_full);
    for (int rank = 0; port == PORT_C && rank < SINK_RANKS && turn->strip->sinks[rank]; rank++)
        full |= FLAGS(crossbar->sinking[rank]) & sink_is_full(turn->strip->sinks[rank]);
    return full;
}

// Those of them that are wanted, which are wired if they have not been.
INLINE Flags without_room(const Turn *turn, Crossbar *crossbar, Port port, Flags wanted) {
    OutputPort *output = &crossbar->out[port];
    if (G_UNLIKELY(colors_in(wanted & FLAGS(output->blocked))))
        FOR_EACH_COLOR (nth, tiles, wanted & FLAGS(output->unwired))
            wire_outputs(turn, crossbar, (int)nth, port, tiles);
    return full_outputs(turn, crossbar, port) & wanted;
}

INLINE Tiles color_without_room(const Turn *turn, Crossbar *crossbar, int nth, Port port,
                                Tiles wanted) {
    Tiles unwired = wanted & crossbar->out[port].unwired[nth];
    if (G_UNLIKELY(unwired)) wire_outputs(turn, crossbar, nth, port, unwired);
    return full_outputs(turn, crossbar, port)[nth] & wanted;
}

// These tiles have found their link used by another color, and try again in the next cycle.
static void wait_for_link(Turn *turn, int color, Port port, Tiles tiles) {
    turn->again |= 1U << bundle_duty(color);
    FOR_EACH_BIT (lane, turn->shard->tallies ? tiles : 0) {
        Router *router = strip_router(turn->shard, turn->strip, (int)lane);
        router->lost++;
        if (turn->shard->journal)
            journal_link_wait(turn->shard->journal, router, 1U << port, turn->now, turn->now + 1);
    }
}

// Before the wavelet is taken from an input of the `source`, which is the color or its partner.
static void note_hop(const Turn *turn, const Crossbar *crossbar, int nth, int source, Port input,
                     unsigned outputs, int lane) {
    const Intake *intake = &crossbar->in[input];
    Time arrival = intake->outer[source] >> lane & 1
                       ? intake->gates[source]->times[lane]
                       : *front_slot(turn->shard, crossbar, source, PORT_COUNT + input, lane);
    journal_hop(turn->shard->journal, strip_router(turn->shard, turn->strip, lane),
                crossbar->first + nth, input, source != nth, outputs, arrival, turn->now);
}

// A few wavelets are moved one at a time, which touches less memory than whole planes.
INLINE bool are_few(Tiles tiles) {
    return __builtin_popcountll(tiles) <= STRIP_TILES / VECTOR_LANES;
}

INLINE Plane fronts_of(Buffers buffers, Cursor head) {
    Plane later = choose(mask_of(head.second), load(buffers.first + buffers.pitch),
                         load(buffers.first + 2 * buffers.pitch));
    return choose(mask_of(head.second | head.third), later, load(buffers.first));
}

// Takes the front wavelets of an input into `data`, by tile.
INLINE void take_fronts(const Turn *turn, Crossbar *crossbar, int nth, Port port, Tiles tiles,
                        uint32_t *data) {
    Buffers buffers = buffers_of(turn->shard, crossbar, nth, port);
    Cursor head = crossbar->in[port].heads[nth];
    if (are_few(tiles))
        FOR_EACH_BIT (lane, tiles) data[lane] = *buffer_slot(buffers, head, (int)lane);
    else
        store(data, mask_of(tiles), fronts_of(buffers, head));
    drop_fronts(crossbar, nth, port, tiles);
}

// Sending. Each has a color's wavelets by tile, of which `control` are of that kind.

// The journal's arrivals keep step with the wavelets.
static void annotate_beyond(const Turn *turn, const Crossbar *crossbar, int nth, Port port,
                            Tiles tiles, Tiles control) {
    Cursor tail = crossbar->out[port].tails[nth];
    FOR_EACH_BIT (lane, turn->shard->journal ? tiles : 0)
        *buffer_slot(buffers_beyond(turn->shard, crossbar, nth, PORT_COUNT + port), tail,
                     (int)lane) = turn->now + HOP_CYCLES;
    FOR_EACH_BIT (lane, tiles & control) {
        uint32_t tile = turn->strip->first + lane + port_offset(turn->shard, port);
        Crossbar *next = crossbar_at(turn->shard, tile, crossbar->first);
        next->in[opposite_port(port)].controls[cursor_at(tail, (int)lane)][nth] |= tile_bit(tile);
        next->marked |= 1 << nth;
    }
}

INLINE void send_inner(const Turn *turn, Crossbar *crossbar, int nth, Port port, Tiles tiles,
                       const WordPair *data, Tiles control) {
    if (G_UNLIKELY(tiles & control || turn->shard->journal))
        annotate_beyond(turn, crossbar, nth, port, tiles, control);
    Buffers beyond = buffers_beyond(turn->shard, crossbar, nth, port);
    Cursor tail = crossbar->out[port].tails[nth];
    cursor_advance(&crossbar->out[port].tails[nth], tiles);
    if (are_few(tiles)) {
        FOR_EACH_BIT (lane, tiles) *buffer_slot(beyond, tail, (int)lane) = data[lane];
        return;
    }
    _Pragma("GCC unroll 3") for (int slot = 0; slot < HOP_CAPACITY; slot++) store(
        beyond.first + slot * beyond.pitch, mask_of(tiles & cursor_tiles(tail, slot)), load(data));
}

INLINE void send_to_sink(Turn *turn, Sink *sink, Tiles tiles, const WordPair *data) {
    sink->descending[(turn->now + RAMP_DOWN_CYCLES) % FLIGHT_CYCLES] |= tiles;
    FOR_EACH_BIT (lane, tiles) sink->logs[lane][sink->logged[lane]] = data[lane];
    plane_add(sink->logged, tiles, 1);
    turn->called |= lanes_in(equal(load(sink->logged), load(sink->limits)), tiles);
    turn->sinking = true;
}

static void send_outer(Turn *turn, Crossbar *crossbar, int nth, Port port, Tiles tiles,
                       const WordPair *data, Tiles control) {
    Shard *shard = turn->shard;
    const Strip *strip = turn->strip;
    for (int rank = 0; port == PORT_C && rank < SINK_RANKS && strip->sinks[rank]; rank++) {
        Tiles sunk = tiles & crossbar->sinking[rank][nth];
        if (sunk) send_to_sink(turn, strip->sinks[rank], sunk, data);
        tiles &= ~sunk;
    }
    Tiles leaving = port == PORT_C ? 0 : tiles & strip->edges[port];
    FOR_EACH_BIT (lane, leaving)
        edge_receive(shard, strip_router(shard, strip, (int)lane), port, crossbar->first + nth,
                     (const uint32_t *)&data[lane], 1, control >> lane & 1);
    if (port == PORT_C) control = 0;
    Errand *errand = errands_add(shard, ERRAND_DELIVER, tiles & ~leaving);
    FOR_EACH_BIT (lane, tiles & ~leaving)
        *errand++ = (Errand){&crossbar->out[port].gates[nth]->channels[lane],
                             crossbar,
                             strip->first + lane,
                             data[lane],
                             nth,
                             port,
                             control >> lane & 1};
}

// The end of the cycle

static void retire_outer(const Turn *turn, Crossbar *crossbar, int nth, Port port, Tiles tiles) {
    if (port == PORT_C) crossbar->flips[nth] &= ~tiles;
    Errand *errand = errands_add(turn->shard, ERRAND_COLLECT, tiles);
    FOR_EACH_BIT (lane, tiles)
        *errand++ = (Errand){&crossbar->in[port].gates[nth]->channels[lane], crossbar,
                             turn->strip->first + lane, .nth = nth, .port = port};
}

// The tiles that have a control wavelet at some input.
static inline Flags marked_tiles(const Crossbar *crossbar) {
    Flags marked = {0};
    for (Port port = 0; crossbar->marked && port < PORT_COUNT; port++)
        for (int slot = 0; slot < HOP_CAPACITY; slot++)
            marked |= FLAGS(crossbar->in[port].controls[slot]);
    return marked;
}

static void check_watched(const Turn *turn, const Crossbar *crossbar, const Traffic *traffic) {
    Time arrival = turn->now + HOP_CYCLES;
    for (Port port = 0; port < PORT_C; port++)
        FOR_EACH_COLOR (nth, tiles, FLAGS(traffic->sent[port]) & FLAGS(crossbar->out[port].watched))
            FOR_EACH_BIT (lane, tiles) {
                Place next = place_beyond(
                    (Place){(int)turn->strip->xs[lane], (int)turn->strip->ys[lane]}, port);
                check_crossing(turn->shard, (ChannelKey){next.x, next.y, opposite_port(port), 0},
                               crossing_of(opposite_port(port), STEPPED_COLORS), arrival, arrival);
            }
}

INLINE void return_credits(const Turn *turn, Crossbar *crossbar, Port port, Flags taken) {
    FOR_EACH_HALF (half) {
        Flags part = part_beyond(crossbar, port, half, taken);
        if (!colors_in(part)) continue;
        Crossbar *sender = crossbar_beyond(turn->shard, crossbar, port, half);
        OutputPort *output = &sender->out[opposite_port(port)];
        Flags was_full = FLAGS(output->used[HOP_CAPACITY - 1]) & part;
        count_down(output->used, part);
        if (!colors_in(was_full)) continue;
        if (sender->freed[opposite_port(port)] == turn->now) was_full |= FLAGS(output->was_full);
        FLAGS(output->was_full) = was_full;
        sender->freed[opposite_port(port)] = turn->now;
        book_crossbar(turn, sender, turn->now + 1);
    }
}

INLINE void launch(const Turn *turn, Crossbar *crossbar, Port port, Flags sent) {
    const Time arrival = turn->now + HOP_CYCLES;
    count_up(crossbar->out[port].used, sent);
    FOR_EACH_HALF (half) {
        Flags part = part_beyond(crossbar, port, half, sent);
        if (!colors_in(part)) continue;
        Crossbar *next = crossbar_beyond(turn->shard, crossbar, port, half);
        FLAGS(next->in[opposite_port(port)].arriving[arrival % FLIGHT_CYCLES]) |= part;
        next->busy |= 1 << opposite_port(port);
        book_crossbar(turn, next, arrival);
    }
    turn->shard->last_routed = arrival + 1;
}

// A crossbar that has done nothing sleeps until something changes.
INLINE void retire(Turn *turn, const Traffic *traffic) {
    Crossbar *crossbar = traffic->crossbar;
    Flags moved = FLAGS(traffic->acted), held = {0};
    if (!colors_in(moved)) return;
    turn->shard->last_routed = MAX(turn->shard->last_routed, turn->now + 1);
    if (G_UNLIKELY(crossbar->marked)) crossbar->marked = colors_in(marked_tiles(crossbar));
    if (G_UNLIKELY(crossbar->watching)) check_watched(turn, crossbar, traffic);
    FOR_EACH_BIT (port, crossbar->busy) {
        Intake *intake = &crossbar->in[port];
        Flags taken = FLAGS(traffic->taken[port]), outer = FLAGS(intake->outer);
        if (port == PORT_C)
            FLAGS(intake->held[0]) &= ~taken;
        else
            count_down(intake->held, taken);
        Flags left = FLAGS(intake->held[0]);
        held |= left;
        for (Time ahead = 1; port != PORT_C && ahead <= HOP_CYCLES; ahead++)
            left |= FLAGS(intake->arriving[(turn->now + ahead) % FLIGHT_CYCLES]);
        if (!colors_in(left)) crossbar->busy &= ~(1U << port);
        if (port != PORT_C && colors_in(taken & ~outer))
            return_credits(turn, crossbar, port, taken & ~outer);
        FOR_EACH_COLOR (nth, tiles, taken & outer)
            retire_outer(turn, crossbar, (int)nth, port, tiles);
    }
    for (Port port = 0; port < PORT_C; port++) {
        Flags sent = FLAGS(traffic->sent[port]) & ~FLAGS(crossbar->out[port].outer);
        if (colors_in(sent)) launch(turn, crossbar, port, sent);
    }
    if (colors_in(held & (moved | of_partners(moved))))
        book_crossbar(turn, crossbar, turn->now + 1);
}

// Where several inputs take turns, this leaves among the suitors the first of each tile's.
INLINE void choose_in_rotation(Flags suitors[PORT_COUNT], Bundle rotation[PORT_COUNT]) {
    Flags ahead = {0}, found = {0};
    FOR_EACH_PORT (port) ahead |= suitors[port] & ~FLAGS(rotation[port]);
    FOR_EACH_PORT (port) found |= suitors[port] &= ~(FLAGS(rotation[port]) & ahead) & ~found;
}

// The next turn of these tiles is after the port that they have chosen.
INLINE void rotate(Bundle rotation[PORT_COUNT], const Flags chosen[PORT_COUNT], Flags tiles) {
    Flags passed = tiles;
    FOR_EACH_PORT (port) {
        FLAGS(rotation[port]) = (FLAGS(rotation[port]) & ~tiles) | passed;
        passed &= ~chosen[port];
    }
}
