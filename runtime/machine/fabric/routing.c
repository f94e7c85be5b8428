// A router's configuration, and the mapped registers that show and change it.
#include "runtime/machine/fabric/router.h"

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/program.h"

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

static uint16_t queue_word(const Tile *tile, bool output, int word) {
    if (tile->router)
        return (output ? tile->router->output_words : tile->router->input_words)[word];
    if (!tile->program) return 0;
    const Object *object = tile->program->object;
    if (output) return object->outputs[word].color << OUTPUT_COLOR_SHIFT;
    return word % 2 ? 0 : object->inputs[word / 2].color;
}

int queue_color(const Tile *tile, bool output, int queue) {
    return (output ? queue_word(tile, true, queue) >> OUTPUT_COLOR_SHIFT
                   : queue_word(tile, false, 2 * queue)) &
           COLOR_BITS;
}

uint8_t shared_outputs(const Machine *machine, const TileType *type) {
    if (machine->options.timing != TIMING_EXACT) return 0;
    const Program *program = type_program(machine, type);
    if (type->message_colors || (program && program->configures)) return OUTPUT_BITS;
    uint8_t used = 0, shared = 0;
    for (const Route *route = type->routes; route < type->routes + COLOR_COUNT; route++) {
        uint8_t outputs = 0;
        for (int position = 0; position < route->positions; position++)
            outputs |= route->rules[position].outputs;
        shared |= used & outputs;
        used |= outputs;
    }
    return shared;
}

Router *tile_router(Shard *shard, Tile *tile) {
    if (tile->router) return tile->router;
    Router *router = POOL_NEW(&shard->pool, Router);
    router->steady = tile->program && tile->program->configures ? 0 : NEVER;
    router->shared = shared_outputs(shard->machine, tile->type);
    for (Port port = 0; port < PORT_C; port++)
        router->edges |= faces_outwards(shard->machine->layout, tile->x, tile->y, port) << port;
    for (int queue = 0; tile->program && queue < FABRIC_QUEUES; queue++) {
        router->input_words[2 * queue] = queue_word(tile, false, 2 * queue);
        router->output_words[queue] = queue_word(tile, true, queue);
        router->filter_counts[queue] = tile->program->object->inputs[queue].filter.start;
    }
    return tile->router = router;
}

static bool route_swaps(const Route *route) {
    for (int position = 0; position < route->positions; position++)
        if (route->rules[position].swap) return true;
    return false;
}

static Lane *make_lane(Shard *shard, Tile *tile, int color) {
    Lane **lane = &tile_router(shard, tile)->lanes[color];
    if (*lane) return *lane;
    const Route *route = &tile->type->routes[color];
    *lane = POOL_NEW(&shard->pool, Lane);
    **lane = (Lane){.pump = {.router = tile->router, .color = color, .tile = tile},
                    .route = *route,
                    .position = route->start,
                    .filtered = NO_FILTER};
    return *lane;
}

static void pair_lanes(Shard *shard, Tile *tile, int color) {
    make_lane(shard, tile, color)->paired = make_lane(shard, tile, color ^ 1)->paired = true;
}

Lane *tile_lane(Shard *shard, Tile *tile, int color) {
    const Route *routes = tile->type->routes;
    if (!tile_find_lane(tile, color) &&
        (route_swaps(&routes[color]) || route_swaps(&routes[color ^ 1])))
        pair_lanes(shard, tile, color);
    return make_lane(shard, tile, color);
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

uint16_t routing_read(const Tile *tile, uint16_t address) {
    if (address < MAPPED_INPUT_QUEUES)
        return queue_word(tile, true, address - MAPPED_OUTPUT_QUEUES);
    if (address < MAPPED_ROUTES) return queue_word(tile, false, address - MAPPED_INPUT_QUEUES);
    bool switches = address >= MAPPED_SWITCHES;
    int color = switches ? (address - MAPPED_SWITCHES) / SWITCH_WORDS : address - MAPPED_ROUTES;
    const Lane *lane = tile_find_lane(tile, color);
    const Route *route = lane ? &lane->route : &tile->type->routes[color];
    const Rule *rules = route->rules;
    if (!switches)
        return rule_byte(rules[0]) | (rules[0].swap ? ROUTE_SWAP : 0) |
               (lane && lane->suspended ? ROUTE_SUSPENDED : 0);
    switch (address % SWITCH_WORDS) {
    case 0:
        return rule_byte(rules[1]) | (route->ring ? SWITCH_RING : 0) |
               route->pop << SWITCH_POP_SHIFT;
    case 1: return rule_byte(rules[2]) | rule_byte(rules[3]) << 8;
    default: return 0;
    }
}

static void write_switch(Lane *lane, int word, uint16_t value) {
    Route *route = &lane->route;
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
    if (lane->position >= route->positions) lane->position = 0;
}

void unprime_pumps(const Router *router, int color) {
    for (int swap = 0; swap < 2; swap++) {
        Lane *lane = router->lanes[color ^ swap];
        if (!lane) continue;
        lane->pump.in = NULL;
        for (Port port = 0; lane->messages && port < PORT_COUNT; port++)
            lane->messages->pumps[port].in = NULL;
    }
}

static void lane_changed(Shard *shard, Tile *tile, int color, Time now) {
    Lane *lane = tile_lane(shard, tile, color);
    lane->pump.clock = MAX(lane->pump.clock, now + 1);
    unprime_pumps(tile->router, color);
    tile_wake(shard, tile, lane_actor(color) | (lane->paired ? lane_actor(color ^ 1) : 0));
}

static void write_input_queue(Shard *shard, Tile *tile, int word, uint16_t value, Time now) {
    uint16_t *held = &tile_router(shard, tile)->input_words[word];
    int colors[] = {*held & COLOR_BITS, value & COLOR_BITS};
    *held = value;
    for (int i = 0; i < 2 && word % 2 == 0 && colors[0] != colors[1]; i++) {
        if (colors[i] >= COLOR_COUNT) continue;
        tile_lane(shard, tile, colors[i])->outputs[PORT_C] = NULL;
        lane_changed(shard, tile, colors[i], now);
    }
}

// Wavelets that have been sent keep the color that they were sent with.
static void write_output_queue(Shard *shard, Tile *tile, int queue, uint16_t value) {
    tile_router(shard, tile)->output_words[queue] = value;
    int end = tile->program->output_ends[queue];
    if (end != NO_PLACE) tile->queues[end] = shard->unwired;
    if (tile->transferring) tile_wake(shard, tile, tile->transferring);
}

void routing_write(Shard *shard, Tile *tile, uint16_t address, uint16_t value, Time now) {
    if (address < MAPPED_INPUT_QUEUES) {
        write_output_queue(shard, tile, address - MAPPED_OUTPUT_QUEUES, value);
    } else if (address < MAPPED_ROUTES) {
        write_input_queue(shard, tile, address - MAPPED_INPUT_QUEUES, value, now);
    } else if (address < MAPPED_SWITCHES) {
        int color = address - MAPPED_ROUTES;
        Lane *lane = tile_lane(shard, tile, color);
        set_rule(&lane->route.rules[0], value);
        lane->route.rules[0].swap = value & ROUTE_SWAP;
        lane->route.positions = MAX(lane->route.positions, 1);
        lane->suspended = value & ROUTE_SUSPENDED;
        if (value & ROUTE_SWAP) pair_lanes(shard, tile, color);
        lane_changed(shard, tile, color, now);
    } else {
        int color = (address - MAPPED_SWITCHES) / SWITCH_WORDS;
        write_switch(tile_lane(shard, tile, color), address % SWITCH_WORDS, value);
        lane_changed(shard, tile, color, now);
    }
}
