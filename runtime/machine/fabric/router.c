// Moves wavelets through a router: multicast, swaps, switches, filters and teardown.
#include "runtime/machine/fabric/router.h"

// A control wavelet holds a string of 3-bit commands: bits 29:22, then bits 15:0.
typedef enum SwitchCommand {
    COMMAND_NOP,
    COMMAND_ADVANCE,
    COMMAND_RESET,
    COMMAND_TEARDOWN
} SwitchCommand;
enum { COMMANDS_SHIFT = 22, COMMAND_HIDDEN = 4, EVEN_COLORS = 0x55555555 };

typedef struct Wavelet {
    Time kind;
    uint32_t data;
} Wavelet;

static bool is_hidden(Wavelet wavelet) {
    return wavelet.kind && wavelet.data >> COMMANDS_SHIFT & COMMAND_HIDDEN;
}

static uint32_t pop_command(uint32_t data) {
    uint32_t string = (data >> COMMANDS_SHIFT & 0xff) | (data & 0xffff) << 8;
    string = string >> 3 | COMMAND_HIDDEN << 21;
    return (data & 0xc03f0000) | (string & 0xff) << COMMANDS_SHIFT | string >> 8;
}

// Returns whether it moved.
static bool advance_switch(Circuit *circuit) {
    uint8_t before = circuit->position;
    if (before + 1 < circuit->route.positions)
        circuit->position++;
    else if (circuit->route.ring)
        circuit->position = 0;
    return circuit->position != before;
}

static void tear_down(Router *router, Circuit *circuit, Time now) {
    circuit->suspended = true;
    Gang *gang = router->seat.gang;
    if (!gang || gang->program->slot_of[TEARDOWN_TASK] == NO_SLOT) return;
    Pe *pe = pe_order(gang, router->seat.lane);
    gang->shard->mistaken |= pe->reached >= now;
    task_activate(pe, gang->program->slot_of[TEARDOWN_TASK], now + 1, false);
}

// Returns the wavelet's data as it goes on.
static uint32_t obey(Router *router, Circuit *circuit, uint32_t data, Time now) {
    SwitchCommand command = data >> COMMANDS_SHIFT & 3;
    PopMode mode = circuit->route.pop;
    bool advanced = command == COMMAND_ADVANCE && advance_switch(circuit);
    if (command == COMMAND_RESET) circuit->position = 0;
    if (command == COMMAND_TEARDOWN) tear_down(router, circuit, now);
    bool pops = mode == POP_ALWAYS || (mode != POP_NEVER && advanced) ||
                (mode == POP_ON_ADVANCE_OR_NOP && command == COMMAND_NOP);
    return pops ? pop_command(data) : data;
}

static const Filter *filter_of(const Router *router, const Circuit *circuit) {
    return &router->seat.gang->program->object->inputs[circuit->filtered].filter;
}

// The ports by which the color would send this wavelet, and when all can take it.
static Time clear_outputs(Shard *shard, Router *router, int color, Wavelet wavelet,
                          unsigned *ports) {
    Circuit *circuit = router->circuits[color];
    *ports = circuit_rule(circuit).outputs;
    if (*ports >> PORT_C & 1) {
        wire_circuit(shard, router, color, PORT_C);
        if (is_hidden(wavelet) ||
            (circuit->filtered != NO_FILTER &&
             router->filter_counts[circuit->filtered] > filter_of(router, circuit)->max_pass))
            *ports &= ~(1U << PORT_C);
    }
    Time cycle = circuit->clock;
    FOR_EACH_BIT (port, *ports & ~router->edges) {
        const Channel *out = circuit->outputs[port] ?: wire_circuit(shard, router, color, port);
        cycle = MAX(cycle, out ? channel_room(out, out->slots) : NEVER);
    }
    return cycle;
}

static void forward(Shard *shard, Router *router, int color, Wavelet wavelet, unsigned ports,
                    Time now) {
    Circuit *circuit = router->circuits[color];
    if (circuit->filtered != NO_FILTER && circuit_rule(circuit).outputs >> PORT_C & 1 &&
        !is_hidden(wavelet)) {
        uint16_t *count = &router->filter_counts[circuit->filtered];
        *count = *count >= filter_of(router, circuit)->limit ? 0 : *count + 1;
    }
    uint32_t data = wavelet.kind ? obey(router, circuit, wavelet.data, now) : wavelet.data;
    FOR_EACH_BIT (port, ports) {
        if (router->edges >> port & 1)
            edge_receive(shard, router, port, color, data, wavelet.kind);
        else
            channel_push(shard, circuit->outputs[port], 0, data, port == PORT_C ? 0 : wavelet.kind,
                         now);
    }
    circuit->clock = now + 1;
}

void router_forget(Router *router, int color) {
    for (int swap = 0; swap < 2; swap++)
        if (router->circuits[color ^ swap]) router->circuits[color ^ swap]->source = NULL;
    router->pending |= router->paired & 1U << (color ^ 1);
}

// The color has sent a data wavelet from `in` by these ports, as it will until something changes.
static void remember(const Router *router, Circuit *circuit, Channel *in, unsigned ports) {
    if (ports & router->edges || circuit->filtered != NO_FILTER) return;
    const Channel *own = circuit->buffers[PORT_C];
    if (own && own != in && own->slots.ring->count) return;
    circuit->source = in;
    circuit->links = ports & LINKS;
    circuit->sink_count = 0;
    FOR_EACH_BIT (port, ports) circuit->sinks[circuit->sink_count++] = circuit->outputs[port];
}

// The input whose wavelet is to go, or PORT_COUNT. `next` is lowered to when another may.
static Port choose_input(const Circuit *circuit, const Circuit *source, Time now, Time *next) {
    Port chosen = PORT_COUNT;
    for (int turn = PORT_COUNT; turn--;) {
        Port port = (circuit->next_input + turn) % PORT_COUNT;
        const Channel *in = source->buffers[port];
        if (!(circuit_rule(circuit).inputs >> port & 1) || !in) continue;
        Time stamp = slots_front(in->slots);
        if ((stamp & STAMP_KIND) == STAMP_FLIP) continue;
        Time arrival = MAX(stamp & ~STAMP_KIND, port == PORT_C ? source->own_taken : 0);
        if (arrival <= now)
            chosen = port;
        else
            *next = MIN(*next, arrival);
    }
    return chosen;
}

// When the flip at the front of the color's own buffer can be taken; NEVER if there is none.
static Time flip_ready(const Circuit *circuit) {
    const Channel *own = circuit->buffers[PORT_C];
    Time stamp = own ? slots_front(own->slots) : NEVER;
    return (stamp & STAMP_KIND) == STAMP_FLIP ? MAX(stamp & ~STAMP_KIND, circuit->own_taken)
                                              : NEVER;
}

static void turn_inputs(Circuit *circuit, Port port) {
    unsigned inputs = circuit_rule(circuit).inputs;
    if (inputs & (inputs - 1)) circuit->next_input = (port + 1) % PORT_COUNT;
}

// These give a color its chance in the cycle `now`, when `links` have been used. They return when
// it may next act; NEVER if a channel will wake it.
static Time try_rule(Shard *shard, Router *router, int color, Time now, unsigned *links) {
    Circuit *circuit = router->circuits[color];
    Circuit *partner = router->paired >> color & 1 ? router->circuits[color ^ 1] : NULL;
    if (circuit->suspended) return NEVER;
    Time next = flip_ready(circuit);
    if (next <= now) {
        channel_pop(shard, circuit->buffers[PORT_C], now);
        advance_switch(circuit);
        router_forget(router, color);
        return circuit->clock = circuit->own_taken = now + 1;
    }
    Rule rule = circuit_rule(circuit), other = partner ? circuit_rule(partner) : (Rule){0};
    Circuit *source = rule.swap ? partner : circuit;
    Port port = choose_input(circuit, source, now, &next);
    if (port == PORT_COUNT) return next;

    Channel *in = source->buffers[port];
    Wavelet wavelet = {slots_front(in->slots) & STAMP_KIND,
                       *slot_data(in->slots, in->slots.ring->head)};
    bool both = other.swap != rule.swap && other.inputs >> port & 1;
    unsigned ports[2] = {0};
    Time clear = now;
    for (int i = 0; i <= both; i++) {
        Time cycle = clear_outputs(shard, router, color ^ i, wavelet, &ports[i]);
        clear = MAX(clear, cycle);
    }
    if (clear > now) return MIN(clear, next);
    if ((ports[0] | ports[1]) & *links)
        return wait_for_link(shard, router, (ports[0] | ports[1]) & *links, now);
    *links |= (ports[0] | ports[1]) & LINKS;

    for (int i = 0; G_UNLIKELY(shard->journal) && i <= both; i++)
        journal_hop(shard->journal, router, color ^ i, port, rule.swap ^ i, ports[i],
                    slots_front(in->slots) & ~STAMP_KIND, now);
    channel_pop(shard, in, now);
    if (port == PORT_C) source->own_taken = now + 1;
    turn_inputs(circuit, port);
    for (int i = 0; i <= both; i++) forward(shard, router, color ^ i, wavelet, ports[i], now);
    if (wavelet.kind)
        router_forget(router, color);
    else if (!partner && rule.inputs == 1 << port)
        remember(router, circuit, in, ports[0]);
    if (partner) router->pending |= 1U << (color ^ 1);
    return now + 1;
}

INLINE Time try_color(Shard *shard, Router *router, int color, Time now, unsigned *links) {
    Circuit *circuit = router->circuits[color];
    if (circuit->clock > now) return circuit->clock;
    Channel *in = circuit->source;
    if (!in && router->type->message_colors >> color & 1)
        return route_messages(shard, router, color, now, links);
    Time cycle = in ? slots_front(in->slots) : STAMP_KIND;
    if (G_UNLIKELY(cycle > NEVER)) return try_rule(shard, router, color, now, links);
    for (int i = 0; i < circuit->sink_count; i++)
        cycle = MAX(cycle, channel_room(circuit->sinks[i], circuit->sinks[i]->slots));
    if (cycle > now) return cycle;
    if (*links & circuit->links) return wait_for_link(shard, router, *links & circuit->links, now);
    *links |= circuit->links;
    uint32_t data = *slot_data(in->slots, in->slots.ring->head);
    channel_pop(shard, in, now);
    for (int i = 0; i < circuit->sink_count; i++)
        channel_push(shard, circuit->sinks[i], 0, data, 0, now);
    circuit->clock = now + 1;
    return MAX(now + 1, slots_front(in->slots) & ~STAMP_KIND);
}

// Colors reach a link through a tree of two-way arbiters, which alternate with the cycle.
static inline int first_in_turn(uint32_t colors, Time now) {
    static const uint32_t clear[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};
    for (int bit = 0; colors & (colors - 1); bit++) {
        uint32_t preferred = colors & (clear[bit] ^ -(now >> bit & 1));
        colors = preferred ? preferred : colors;
    }
    return __builtin_ctz(colors);
}

// Returns when it may next act, which is not before `end`.
static Time run_color(Shard *shard, Router *router, int color, Time end) {
    Time cycle = shard->safe;
    while (cycle < end) cycle = try_color(shard, router, color, cycle, &(unsigned){0});
    return cycle;
}

void router_step(Shard *shard, Router *router, uint32_t colors) {
    Time now = shard->safe;
    if (G_UNLIKELY(colors & router->eager)) {
        router->pending |= colors;
        actor_list(&shard->ready, &router->actor);
    }
    if (G_UNLIKELY(router->stepped > now)) {
        agenda_book(&shard->ordered, router->tile, colors, now + 1);
        return;
    }
    router->stepped = now + 1;
    unsigned links = 0;
    // A color's act may give its partner something to do.
    uint32_t pairs = colors & router->paired;
    colors |= (pairs & EVEN_COLORS) << 1 | (pairs >> 1 & EVEN_COLORS);
    for (colors &= ~router->eager; colors;) {
        int color = first_in_turn(colors, now);
        colors &= ~(1U << color);
        // A flip that is sent from now on has the ramp to climb.
        Time next = router->brisk >> color & 1
                        ? run_color(shard, router, color, MIN(now + RAMP_UP_CYCLES, shard->horizon))
                        : try_color(shard, router, color, now, &links);
        agenda_book(&shard->ordered, router->tile, 1U << color, next);
    }
}

void router_run_ahead(Shard *shard, Router *router) {
    for (uint32_t colors; (colors = router->pending & router->eager);) {
        int color = __builtin_ctz(colors);
        Time next = run_color(shard, router, color, shard->horizon);
        router->pending &= ~(1U << color);
        agenda_book(&shard->ordered, router->tile, 1U << color, next);
    }
}
