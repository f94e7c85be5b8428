// A router's configuration, and the mapped registers that show and change it.
#include "runtime/machine/fabric/router.h"

// A route word, and a switch position's byte: outputs in bits 4:0, the input in bits 7:5.
enum {
    INPUT_SHIFT = 5,
    OUTPUT_BITS = 0x1f,
    UNUSED_POSITION = 0xa0,
    ROUTE_SWAP = 1 << 8, // the vendor's place for it is not known
    ROUTE_SUSPENDED = 1 << 15,
    SWITCH_WORDS = 4,
    SWITCH_RING = 1 << 12,
    SWITCH_POP_SHIFT = 13,
    COLOR_BITS = 0x1f,
    OUTPUT_COLOR_SHIFT = 4,
};

static Router *router_of(Seat seat) {
    return router_at(seat.gang->shard, lane_x(seat.gang, seat.lane), lane_y(seat.gang, seat.lane));
}

uint16_t queue_word_at_reset(const Program *program, bool output, int word) {
    if (output) return program->object->outputs[word].color << OUTPUT_COLOR_SHIFT;
    return word % 2 ? 0 : program->object->inputs[word / 2].color;
}

static uint16_t queue_word(Seat seat, bool output, int word) {
    const Router *router = router_of(seat);
    return router ? (output ? router->output_words : router->input_words)[word]
                  : queue_word_at_reset(seat.gang->program, output, word);
}

int queue_color(Seat seat, bool output, int queue) {
    return (output ? queue_word(seat, true, queue) >> OUTPUT_COLOR_SHIFT
                   : queue_word(seat, false, 2 * queue)) &
           COLOR_BITS;
}

static uint8_t rule_byte(Rule rule) {
    return rule.outputs | (rule.inputs ? __builtin_ctz(rule.inputs) : PORT_COUNT) << INPUT_SHIFT;
}

// A program that reads a register and writes it back must not lose what the byte cannot show.
static void set_rule(Rule *rule, uint8_t byte) {
    unsigned input = byte >> INPUT_SHIFT;
    if (byte == rule_byte(*rule)) return;
    rule->outputs = byte & OUTPUT_BITS;
    rule->inputs = input < PORT_COUNT ? 1 << input : 0;
}

uint16_t routing_read(Seat seat, uint16_t address) {
    if (address < MAPPED_INPUT_QUEUES)
        return queue_word(seat, true, address - MAPPED_OUTPUT_QUEUES);
    if (address < MAPPED_ROUTES) return queue_word(seat, false, address - MAPPED_INPUT_QUEUES);
    bool switches = address >= MAPPED_SWITCHES;
    int color = switches ? (address - MAPPED_SWITCHES) / SWITCH_WORDS : address - MAPPED_ROUTES;
    const Router *router = router_of(seat);
    const Circuit *circuit = router ? router->circuits[color] : NULL;
    const TileType *type = layout_at(seat.gang->shard->machine->layout,
                                     lane_x(seat.gang, seat.lane), lane_y(seat.gang, seat.lane));
    const Route *route = circuit ? &circuit->route : &type->routes[color];
    const Rule *rules = route->rules;
    if (!switches)
        return rule_byte(rules[0]) | (rules[0].swap ? ROUTE_SWAP : 0) |
               (circuit && circuit->suspended ? ROUTE_SUSPENDED : 0);
    switch (address % SWITCH_WORDS) {
    case 0:
        return rule_byte(rules[1]) | (route->ring ? SWITCH_RING : 0) |
               route->pop << SWITCH_POP_SHIFT;
    case 1: return rule_byte(rules[2]) | rule_byte(rules[3]) << 8;
    default: return 0;
    }
}

static void write_switch(Circuit *circuit, int word, uint16_t value) {
    Route *route = &circuit->route;
    if (word == 0) {
        set_rule(&route->rules[1], value);
        route->ring = value & SWITCH_RING;
        route->pop = value >> SWITCH_POP_SHIFT & 3;
    } else if (word == 1) {
        set_rule(&route->rules[2], value);
        set_rule(&route->rules[3], value >> 8);
    }
    route->positions = SWITCH_POSITIONS;
    while (route->positions > 1 && rule_byte(route->rules[route->positions - 1]) == UNUSED_POSITION)
        route->positions--;
    if (circuit->position >= route->positions) circuit->position = 0;
}

static void color_changed(Shard *shard, Router *router, int color, Time now) {
    if (!(router->stepped >> color & 1))
        shard->mistaken |= shard->machine->presuming & PRESUME_FIXED_ROUTES;
    circuit_changed(shard, router, color, now + 1);
}

static void write_input_queue(Shard *shard, Router *router, int word, uint16_t value, Time now) {
    uint16_t *held = &router->input_words[word];
    int colors[] = {*held & COLOR_BITS, value & COLOR_BITS};
    *held = value;
    for (int i = 0; i < 2 && word % 2 == 0 && colors[0] != colors[1]; i++) {
        if (colors[i] >= COLOR_COUNT) continue;
        router_circuit(shard, router, colors[i])->outputs[PORT_C] = NULL;
        color_changed(shard, router, colors[i], now);
    }
}

// Wavelets that have been sent keep the color that they were sent with.
static void write_output_queue(Router *router, int queue, uint16_t value, Time now) {
    router->output_words[queue] = value;
    if (!router->seat.gang->program->ordered)
        router->seat.gang->shard->mistaken |=
            router->seat.gang->shard->machine->presuming & PRESUME_FIXED_ROUTES;
    Pe *pe = pe_order(router->seat.gang, router->seat.lane);
    pe->outlets[queue].channel = NULL;
    pe->ramp_free[RAMP_UP] = MAX(pe->ramp_free[RAMP_UP], now);
}

void routing_write(Seat seat, uint16_t address, uint16_t value, Time now) {
    Shard *shard = seat.gang->shard;
    Router *router =
        shard_router(shard, lane_x(seat.gang, seat.lane), lane_y(seat.gang, seat.lane));
    if (address < MAPPED_INPUT_QUEUES) {
        write_output_queue(router, address - MAPPED_OUTPUT_QUEUES, value, now);
    } else if (address < MAPPED_ROUTES) {
        write_input_queue(shard, router, address - MAPPED_INPUT_QUEUES, value, now);
    } else if (address < MAPPED_SWITCHES) {
        int color = address - MAPPED_ROUTES;
        Circuit *circuit = router_circuit(shard, router, color);
        set_rule(&circuit->route.rules[0], value);
        circuit->route.rules[0].swap = value & ROUTE_SWAP;
        circuit->route.positions = MAX(circuit->route.positions, 1);
        circuit->suspended = value & ROUTE_SUSPENDED;
        if (value & ROUTE_SWAP && !(router->stepped >> (color ^ 1) & 1))
            color_changed(shard, router, color ^ 1, now);
        color_changed(shard, router, color, now);
    } else {
        int color = (address - MAPPED_SWITCHES) / SWITCH_WORDS;
        write_switch(router_circuit(shard, router, color), address % SWITCH_WORDS, value);
        color_changed(shard, router, color, now);
    }
}
