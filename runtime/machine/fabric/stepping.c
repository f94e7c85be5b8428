#include "runtime/machine/fabric/stepping.h"

#include "runtime/machine/fabric/messages.h"

// What a bundle's colors would do, if they got their links.
typedef struct Intent {
    Bundle going;
    Bundle shared; // the partner takes the same wavelet, so the two go together
    Bundle control;
    Bundle from[PORT_COUNT], to[PORT_COUNT]; // the second has the partner's outputs too
} Intent;

static void take_flips(Turn *turn, Traffic *traffic, int nth, Tiles tiles) {
    Crossbar *crossbar = traffic->crossbar;
    traffic->ready[PORT_C][nth] &= ~tiles;
    traffic->taken[PORT_C][nth] |= tiles;
    traffic->acted[nth] |= tiles;
    drop_fronts(crossbar, nth, PORT_C, tiles);
    FOR_EACH_BIT (lane, tiles & crossbar->ruled[nth])
        flip_switch(turn->shard, strip_router(turn->shard, turn->strip, (int)lane),
                    crossbar->first + nth, turn->now);
}

// Finds the buffer of the wavelet that a color sends. Its partner may have chosen it.
static void find_chosen(const Crossbar *crossbar, const Intent *intent, int nth, int lane,
                        Port *input, int *source) {
    if (!(intent->going[nth] >> lane & 1)) nth ^= 1;
    for (*input = 0; !(intent->from[*input][nth] >> lane & 1);) ++*input;
    *source = nth ^ (int)(crossbar->swaps[nth] >> lane & 1);
}

// Finds the control wavelets, and those that do not reach the core.
static void look_closely(const Turn *turn, Crossbar *crossbar, Intent *intent, Flags senders) {
    Flags marked = marked_tiles(crossbar);
    FOR_EACH_COLOR (nth, tiles,
                    senders & (marked | of_partners(marked) | FLAGS(crossbar->filtered)))
        FOR_EACH_BIT (lane, tiles) {
            Port input;
            int source;
            find_chosen(crossbar, intent, (int)nth, (int)lane, &input, &source);
            bool control = *front_controls(&crossbar->in[input], source, (int)lane) >> lane & 1;
            put_bit(&intent->control[nth], (int)lane, control);
            if (intent->to[PORT_C][nth] >> lane & 1 &&
                keeps_out(strip_router(turn->shard, turn->strip, (int)lane), crossbar->first + nth,
                          *front_slot(turn->shard, crossbar, source, input, (int)lane), control))
                put_bit(&intent->to[PORT_C][nth], (int)lane, false);
        }
}

// For the colors in `among`, no two of which are partners that swap. The choice of an input is made
// first: if its wavelet cannot go, no other does. Returns the colors that have some to send.
INLINE unsigned intend(Turn *turn, Traffic *traffic, Flags among, Intent *intent) {
    Crossbar *crossbar = traffic->crossbar;
    Flags idle = FLAGS(crossbar->ruled) & ~FLAGS(traffic->acted) & among,
          flips = FLAGS(crossbar->flips);
    if (G_UNLIKELY(colors_in(flips)))
        FOR_EACH_COLOR (nth, tiles,
                        flips & FLAGS(traffic->ready[PORT_C]) &
                            (idle | (FLAGS(crossbar->messages) & among)))
            take_flips(turn, traffic, (int)nth, tiles);
    idle &= ~FLAGS(traffic->acted);
    if (!crossbar->routing) return 0;
    const bool swapping = crossbar->swapping;
    const Flags swaps = swapping ? FLAGS(crossbar->swaps) : (Flags){0};
    Flags from[PORT_COUNT], going = {0}, shared = {0};
    FOR_EACH_PORT (port) {
        Flags offered = FLAGS(traffic->ready[port]) & (port == PORT_C ? ~flips : ~(Flags){0});
        if (swapping) offered = (offered & ~swaps) | (of_partners(offered) & swaps);
        going |= from[port] = FLAGS(crossbar->in[port].selected) & offered & idle;
    }
    if (!colors_in(going)) return 0;
    if (G_UNLIKELY(crossbar->merging)) choose_in_rotation(from, crossbar->rotation);
    FOR_EACH_PORT (port) {
        FLAGS(intent->from[port]) = from[port];
        if (swapping) shared |= from[port] & of_partners(FLAGS(crossbar->in[port].selected));
    }
    FLAGS(intent->shared) = shared &= swaps ^ of_partners(swaps);
    FLAGS(intent->going) = going;
    FLAGS(intent->control) = (Flags){0};
    Flags senders = going | of_partners(shared), full = of_partners(shared) & FLAGS(traffic->acted);
    FOR_EACH_PORT (port) {
        Flags to = FLAGS(intent->to[port]) = FLAGS(crossbar->out[port].selected) & senders;
        Flags lacking = without_room(turn, crossbar, port, to);
        if (port == PORT_C && G_UNLIKELY(crossbar->marked | crossbar->filtering)) {
            look_closely(turn, crossbar, intent, senders);
            lacking &= FLAGS(intent->to[port]);
        }
        full |= lacking;
    }
    return colors_in(FLAGS(intent->going) = going & ~(full | (of_partners(full) & shared)));
}

INLINE void claim_links(Turn *turn, Intent *intent, int color) {
    const int nth = color % BUNDLE_COLORS;
    Tiles going = intent->going[nth], wanted[PORT_C], jostled = 0;
    _Pragma("GCC unroll 4") for (Port port = 0; port < PORT_C; port++) {
        wanted[port] =
            (intent->to[port][nth] | (intent->to[port][nth ^ 1] & intent->shared[nth])) & going;
        jostled |= wanted[port] & turn->links[port];
    }
    for (Port port = 0; G_UNLIKELY(turn->shard->tallies) && port < PORT_C; port++) {
        if (jostled) wait_for_link(turn, color, port, wanted[port] & turn->links[port] & going);
        going &= ~(wanted[port] & turn->links[port]);
    }
    turn->again |= (jostled != 0) << bundle_duty(color);
    intent->going[nth] = going & ~jostled;
    _Pragma("GCC unroll 4") for (Port port = 0; port < PORT_C; port++) turn->links[port] |=
        wanted[port] & ~jostled;
}

static void note_hops(const Turn *turn, const Crossbar *crossbar, const Intent *intent,
                      Flags senders) {
    FOR_EACH_COLOR (nth, tiles, senders)
        FOR_EACH_BIT (lane, tiles) {
            Port input;
            int source;
            unsigned outputs = 0;
            for (Port port = 0; port < PORT_COUNT; port++)
                outputs |= (intent->to[port][nth] >> lane & 1) << port;
            find_chosen(crossbar, intent, (int)nth, (int)lane, &input, &source);
            note_hop(turn, crossbar, (int)nth, source, input, outputs, (int)lane);
        }
}

INLINE void forward(Turn *turn, Traffic *traffic, const Intent *intent) {
    Crossbar *crossbar = traffic->crossbar;
    const Flags going = FLAGS(intent->going),
                senders = going | of_partners(FLAGS(intent->shared) & going);
    const Flags swaps = crossbar->swapping ? FLAGS(crossbar->swaps) : (Flags){0};
    if (G_UNLIKELY(turn->shard->journal)) note_hops(turn, crossbar, intent, senders);
    if (G_UNLIKELY(crossbar->merging))
        rotate(crossbar->rotation, (const Flags *)intent->from, going & FLAGS(crossbar->merges));
    FLAGS(traffic->acted) |= senders;

    _Alignas(CACHE_LINE) uint32_t data[BUNDLE_COLORS][STRIP_TILES];
    FOR_EACH_PORT (port) {
        Flags chosen = FLAGS(intent->from[port]) & going,
              taken = (chosen & ~swaps) | of_partners(chosen & swaps);
        FLAGS(traffic->ready[port]) &= ~taken;
        FLAGS(traffic->taken[port]) |= taken;
        FOR_EACH_COLOR (nth, tiles, taken) {
            take_fronts(turn, crossbar, (int)nth, port, tiles, data[nth]);
            Tiles swapped =
                crossbar->swapping ? tiles & (intent->going[nth ^ 1] | intent->shared[nth]) : 0;
            if (swapped) plane_copy(data[nth ^ 1], data[nth], swapped, 0);
        }
    }
    if (G_UNLIKELY(crossbar->marked | crossbar->filtering))
        FOR_EACH_COLOR (nth, tiles, senders & (FLAGS(intent->control) | FLAGS(crossbar->filtered)))
            FOR_EACH_BIT (lane, tiles)
                data[nth][lane] =
                    pass_through(turn->shard, strip_router(turn->shard, turn->strip, (int)lane),
                                 crossbar->first + nth, data[nth][lane],
                                 intent->control[nth] >> lane & 1, turn->now);
    FOR_EACH_PORT (port) {
        Flags sent = FLAGS(intent->to[port]) & senders, outer = FLAGS(crossbar->out[port].outer);
        FLAGS(traffic->sent[port]) |= sent;
        if (port != PORT_C)
            FOR_EACH_COLOR (nth, tiles, sent & ~outer)
                send_inner(turn, crossbar, (int)nth, port, tiles, data[nth], intent->control[nth]);
        FOR_EACH_COLOR (nth, tiles, sent & outer)
            send_outer(turn, crossbar, (int)nth, port, tiles, data[nth], intent->control[nth]);
    }
}

// Sinks

INLINE void count_both_ways(Counts counts, Tiles up, Tiles down) {
    Tiles carry = up ^ down;
    _Pragma("GCC unroll 4") for (int digit = 0; digit < SINK_DIGITS; digit++) {
        Tiles before = counts[digit];
        counts[digit] = before ^ carry;
        carry &= before ^ down;
    }
}

INLINE Tiles not_zero(const Counts counts) { return counts[0] | counts[1] | counts[2] | counts[3]; }

// The ramp carries one wavelet a cycle, for the oldest receive that has one.
static void step_sinks(Turn *turn) {
    Strip *strip = turn->strip;
    Tiles taken = 0, active = 0;
    for (int rank = 0; rank < SINK_RANKS && strip->sinks[rank]; rank++) {
        Sink *sink = strip->sinks[rank];
        Tiles arrived = sink->descending[turn->now % FLIGHT_CYCLES];
        Tiles able = not_zero(sink->waiting) | arrived, takes = able & ~taken;
        if (G_UNLIKELY(turn->shard->tallies)) {
            plane_add(sink->lost, able & taken, 1);
            plane_copy(sink->lost_to_log, sink->lost, takes, 0);
        }
        sink->descending[turn->now % FLIGHT_CYCLES] = 0;
        if (takes & sink_is_full(sink)) turn->again |= sink->duties;
        count_both_ways(sink->waiting, arrived, takes);
        count_both_ways(sink->used,
                        sink->descending[(turn->now + RAMP_DOWN_CYCLES) % FLIGHT_CYCLES], takes);
        if (sink->took & ~takes) plane_fill(sink->clocks, sink->took & ~takes, turn->now);
        taken |= sink->took = takes;
        active |= takes | not_zero(sink->used);
        turn->called |= takes & sink->closing & ~not_zero(sink->used);
    }
    if (active) turn->again |= 1U << DUTY_SINKS;
}

// Colors reach a link through a tree of two-way arbiters, which alternate with the cycle. So their
// order is that of `color XOR cycle`, read with its five bits reversed.
INLINE unsigned reversed(unsigned bits) {
    static const uint8_t table[] = {0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30,
                                    1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31};
    return table[bits % G_N_ELEMENTS(table)];
}

INLINE void give_chances(Turn *turn, Traffic *traffic, unsigned bundles, uint8_t among) {
    const Flags each = ((Flags){1, 2, 4, 8, 16, 32, 64, 128} & among) != 0;
    Intent intents[BUNDLES];
    uint32_t intending = 0, sorting = 0, order = 0;
    FOR_EACH_BIT (bundle, bundles) {
        intending |= intend(turn, &traffic[bundle], each, &intents[bundle])
                     << bundle * BUNDLE_COLORS;
        sorting |= (traffic[bundle].crossbar->sorted & among) << bundle * BUNDLE_COLORS;
    }
    FOR_EACH_BIT (color, intending | sorting) order |= 1U << reversed(color ^ turn->now);
    FOR_EACH_BIT (place, order) {
        unsigned color = reversed(place) ^ turn->now % 32;
        if (intending >> color & 1) claim_links(turn, &intents[color / BUNDLE_COLORS], (int)color);
        if (sorting >> color & 1)
            route_messages(turn, &traffic[color / BUNDLE_COLORS], color % BUNDLE_COLORS);
    }
    FOR_EACH_BIT (bundle, bundles)
        if ((uint8_t)(intending >> bundle * BUNDLE_COLORS))
            forward(turn, &traffic[bundle], &intents[bundle]);
}

StripStep ENGINE_NAME(step_strip);

// Partners have their chances in different halves of the order, and one may change what the other
// finds. So where any swap, the halves are taken one after the other.
Tiles ENGINE_NAME(step_strip)(Shard *shard, Strip *strip, uint32_t duties) {
    enum { EVEN_COLORS = 0x55 };
    Turn turn = {shard, strip, shard->safe, .sinking = duties >> DUTY_SINKS & 1};
    Traffic traffic[BUNDLES];
    unsigned bundles = 0, swapping = 0;
    for (int bundle = 0; bundle < BUNDLES; bundle++) {
        uint8_t colors = duties >> bundle * BUNDLE_COLORS;
        if (!colors && !(duties >> (DUTY_BUNDLE + bundle) & 1)) continue;
        bundles |= 1U << bundle;
        traffic[bundle].crossbar = strip->crossbars[bundle];
        swapping |= strip->crossbars[bundle]->swapping;
        land(&turn, &traffic[bundle], colors);
    }
    uint8_t among = swapping ? EVEN_COLORS << turn.now % 2 : UINT8_MAX;
    for (int halves = swapping ? 2 : 1; halves--; among = ~among)
        give_chances(&turn, traffic, bundles, among);
    FOR_EACH_BIT (bundle, bundles) retire(&turn, &traffic[bundle]);
    if (turn.sinking) step_sinks(&turn);
    FOR_EACH_BIT (duty, turn.again) agenda_book(&shard->ordered, strip->first, duty, turn.now + 1);
    return turn.called;
}
